#include "policy.h"

#include "dbcsr_acc_tools.h"
#include "statistics.h"

#include <math.h>
#include <omp.h>

static const char TOO_SMALL[] = "too small to gain";

/* Sums over all ranks. */
typedef struct {
  double blocks, elements;
} totals_t;

typedef struct {
  totals_t a, b, c;
  double unfinalized, cores;
  double forgone; /* the seconds that each rank would have saved so far, had a device been running */
} census_t;

static double forgone;

static census_t take_census(const request_t* request) {
  const view_t *a = &request->a, *b = &request->b, *c = &request->c;
  census_t census = {{a->nblocks, a->nelements},
                     {b->nblocks, b->nelements},
                     {c->nblocks, c->nelements},
                     !a->is_finalized || !b->is_finalized || (!c->is_finalized && c->nblocks > 0),
                     omp_get_max_threads(),
                     forgone};
  comm_sum(request->comm, (double*)&census, sizeof census / sizeof(double));
  return census;
}

/* ---- A rough model of both sides, in seconds. It takes the blocks to be spread evenly. ---- */

static double occupation(const view_t* view, totals_t totals) {
  return fmin(1, (view->symmetry == DBCSR_ACC_GENERAL ? 1 : 2) * totals.blocks / view->nrows / view->ncols);
}

static bool may_be_full(const view_t* view, totals_t totals) {
  return view->symmetry == DBCSR_ACC_GENERAL && totals.elements >= (double)view->full_rows * view->full_cols;
}

/* With no filter, DBCSR may multiply full operands as dense matrices. */
static bool may_be_dense(const request_t* request, const census_t* census) {
  return !request->call->filter_eps && may_be_full(&request->a, census->a) &&
         may_be_full(&request->b, census->b);
}

typedef struct {
  double flops, products, elements;
} work_t;

static work_t estimate_work(const request_t* request, const census_t* census) {
  const int inner_blocks = request->options.transa == 'N' ? request->a.ncols : request->a.nrows;
  const double share = occupation(&request->a, census->a) * occupation(&request->b, census->b);
  return (work_t){share * 2 * request->m * request->n * request->k,
                  share * request->c.nrows * request->c.ncols * inner_blocks,
                  census->a.elements + census->b.elements + census->c.elements};
}

/* Each of p receivers gets about 1 / sqrt(p) of the operands. In DBCSR every rank is one, and the ranks of a
 * device share its link. */
static double exchange_seconds(const request_t* request, work_t work, int receivers, int receivers_per_link) {
  static const double LINK_BYTES = 1e10;
  const double bytes = work.elements * (double)type_size(request->c.type) / sqrt(receivers);
  return receivers > 1 ? bytes * receivers_per_link / LINK_BYTES : 0;
}

/* A node's ranks are taken to fill the grid row by row. Either side must send a block of A to each other node
 * along its row of the grid, and one of B along its column. bench/project_nodes.py repeats this model. */
static double network_seconds(const request_t* request, const census_t* census, int nnodes) {
  static const double NODE_LINK_BYTES = 2.5e10;
  const view_t *a = &request->a, *b = &request->b, *c = &request->c;
  const double along_row = fmax(1, (double)nnodes / c->nprows), along_column = nnodes / along_row;
  const double elements =
      (a->symmetry == DBCSR_ACC_GENERAL ? 1 : 2) * census->a.elements * (along_row - 1) +
      (b->symmetry == DBCSR_ACC_GENERAL ? 1 : 2) * census->b.elements * (along_column - 1);
  return elements * (double)type_size(c->type) / nnodes / NODE_LINK_BYTES;
}

/* Before there is a team, this takes the ranks to share one GPU. */
static double estimate_gain(const request_t* request, const census_t* census, const team_t* team) {
  static const double CORE_FLOPS = 1e10, CORE_PRODUCT = 5e-8, CORE_ELEMENT = 1e-8;
  static const double OUR_CALL = 1e-3, OUR_ELEMENT = 1e-9, OUR_CORE_PRODUCT = 2e-8, OUR_CORE_FLOPS = 1.5e10;
  static const double COLLECTIVE = 1e-5, COLLECTIVE_RANK = 1e-7, COLLECTIVES_PER_PANEL = 10,
                      BLAS_VOLUME = 48 * 48 * 48;
  const work_t work = estimate_work(request, census);
  const int ranks = request->comm.size, devices = team ? team->npools : 1;
  /* DBCSR hides its exchange behind its arithmetic, and ours takes too little time for that. */
  double theirs =
      (work.flops / CORE_FLOPS + work.products * CORE_PRODUCT + work.elements * CORE_ELEMENT) / census->cores;
  double ours = OUR_CALL + work.elements * OUR_ELEMENT / sqrt(census->cores * devices);
  if (team && devices > 1) {
    const double network = network_seconds(request, census, team->nnodes);
    theirs = fmax(theirs, fmax(network, exchange_seconds(request, work, ranks, ranks / devices)));
    ours += network + exchange_seconds(request, work, devices, 1) +
            2 * sqrt(devices) * COLLECTIVES_PER_PANEL * (COLLECTIVE + ranks * COLLECTIVE_RANK);
  }
  if (!team || !team->is_cpu) return theirs - ours;
  /* On the same cores, nothing beats DBCSR's calls of BLAS. */
  if (may_be_dense(request, census) || work.flops > 2 * BLAS_VOLUME * work.products) return 0;
  return theirs - ours - (work.flops / OUR_CORE_FLOPS + work.products * OUR_CORE_PRODUCT) / census->cores;
}

static bool is_large(const request_t* request) {
  static const double VOLUME = 2000.0 * 2000 * 2000;
  return (double)request->m * request->n * request->k >= VOLUME;
}

/* A short run is over before a device has started. So that is only done once it would have paid, or
 * for matrices of a size that no short run has. */
static bool is_worth_starting(const request_t* request, const census_t* census, double gain) {
  static const double START = 0.3;
  forgone += fmax(0, gain);
  return is_large(request) || census->forgone / request->comm.size + gain >= START;
}

/* ---- The decision ---- */

static bool fits_one_matrix(totals_t totals) {
  return totals.blocks <= DBCSR_ACC_SPARSE_MAX_BLOCKS && totals.elements <= DBCSR_ACC_SPARSE_MAX_ELEMENTS;
}

/* Then C gets all its blocks, even those with no elements or beyond the limits, and all flops are counted.
 * Whether DBCSR does so depends on its settings. */
static bool dense_would_show(const request_t* request, const census_t* census) {
  const bool limits_k = request->options.k.first || request->options.k.end;
  return may_be_dense(request, census) &&
         (request_limits_c(request) || (limits_k && request->call->flop) ||
          view_has_empty_blocks(&request->a) || view_has_empty_blocks(&request->b));
}

static const char* judge_team(const team_t* team, bool is_auto) {
  if (!team || team->is_unusable) return "after a failure of the device";
  return is_auto && !team->is_gpu && !team->is_cpu ? "on devices that are no faster" : NULL;
}

const char* policy_decide(request_t* request, team_t** team) {
  static const double LEAST_FLOPS = 2e7;
  const int mode = c_dbcsr_acc_get_setting(DBCSR_ACC_SETTING_MULTIPLY);
  if (mode != DBCSR_ACC_MULTIPLY_AUTO && mode != DBCSR_ACC_MULTIPLY_ALL) return "by DBCSR_ACC_MULTIPLY";
  const bool is_auto = mode == DBCSR_ACC_MULTIPLY_AUTO;
  /* Most calls are tiny, and are decided with no communication. */
  if (is_auto && 2.0 * request->m * request->n * request->k < LEAST_FLOPS) return TOO_SMALL;
  const char* reason = request_obstacle(request);
  *team = team_find(request->comm);
  if (reason || (*team && (reason = judge_team(*team, is_auto)))) return reason;

  const census_t census = take_census(request);
  statistics_lap(PHASE_WAIT);
  if (census.unfinalized) return "with a matrix that is not finalized";
  if (dense_would_show(request, &census)) return "with full operands, and limits or empty blocks";
  request->fits_whole = fits_one_matrix(census.a) && fits_one_matrix(census.b) && fits_one_matrix(census.c);
  if (!*team && (!is_auto || is_worth_starting(request, &census, estimate_gain(request, &census, NULL)))) {
    *team = team_create(request->comm);
    if (!(reason = judge_team(*team, is_auto))) team_open(*team);
    statistics_lap(PHASE_START);
    if (reason || (reason = judge_team(*team, is_auto))) return reason;
  }
  if (is_auto && estimate_gain(request, &census, *team) <= 0) return TOO_SMALL;
  return *team ? NULL : "too early to start a device";
}
