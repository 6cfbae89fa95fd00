#include "sparse/product/packed.h"

#include "model/settings.h"
#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "util/numbers.h"

#include <limits.h>

static double flops_as_stacks(const panel_t* panel) {
  const pattern_t *a = &panel->a.pattern, *b = &panel->b.pattern;
  const double mean_depth = (double)panel->b.rows->extent / panel->b.rows->count;
  const double mean_volume = (double)a->nelements / a->nblocks * b->nelements / b->nblocks / mean_depth;
  return panel_products(panel) * (ENTRY_FLOPS + product_flops(panel->engine->type, 1, 1, 1) * mean_volume);
}

/* The packed copy has up to about LEAST_PACKED_FILL times as many. */
static size_t bytes_to_pack(const matrix_t* matrix) {
  return matrix_bytes(matrix) +
         type_size(matrix->type) * matrix->pattern.nblocks * (PACKING_ALLOWANCE / LEAST_PACKED_FILL);
}

/* Where few superblocks are well filled, each is packed for few pairs, and the launches are short. */
static int cost_factor(const matrix_t* a) {
  const double room = (double)a->rows->count / a->rows->nstrips * a->columns->count / a->columns->nstrips;
  return a->pattern.nblocks < a->pattern.nsupers * room / 3 ? 2 : 1;
}

int packed_offer(numeric_t* numeric, int method) {
  const panel_t* panel = numeric->panel;
  engine_t* engine = panel->engine;
  const portions_t* portions = &panel->portions;
  plan_t* plan = &numeric->plans[method];
  const double flops = flops_as_stacks(panel);
  const size_t bytes = bytes_to_pack(&panel->a) * type_parts(engine->type) + bytes_to_pack(&panel->b);
  if (portions->has_stacks_only || flops < portions->least_packed_flops || bytes > portions->most_packed ||
      (method == BY_DIRECT && !panel->operands.a_needs) ||
      !engine->offers(engine, method == BY_DIRECT ? DIRECT_STEP : DENSE_STEP, flops, &plan->form))
    return 0;
  const panel_form_t* forms = plan->form.panels;
  const int width = (int)larger(1, panel->b.columns->extent / panel->b.columns->count);
  const double padding = (double)round_up(width, forms[SIDE_B].width_unit) / width;
  const double tiles = padding * numeric->c->pattern.nelements / (forms[SIDE_A].width * forms[SIDE_B].width);
  plan->chunk = chunk_for(panel, tiles, portions->busy_tiles);
  return cost_factor(&panel->a);
}

/* The pairs of one method. */
typedef struct {
  const numeric_t* numeric;
  const bin_t *first, *end;
  dense_form_t form;
  bool has_keys;
  packing_t *before, total;
  packed_pair_t* pairs;
  void* packed[2];
  int* keys[2];
} job_t;

/* Gives each superblock its place in the packed copies. */
static status_t plan_packing(job_t* job) {
  const numeric_t* numeric = job->numeric;
  const panel_t* panel = numeric->panel;
  engine_t* engine = panel->engine;
  const int first = job->first->first_pair, end = job->end->first_pair;
  const int size = max_int(panel->a.pattern.nsupers, panel->b.pattern.nsupers);
  const panel_form_t* forms = job->form.panels;
  TRY(SCRATCH(engine, size + 1, &job->before));
  TRY(transfer_zeros(engine, job->before, size * sizeof *job->before));
  TRY(RUN(engine, claim_panels, 1, .pairs = numeric->tasks.pairs + first,
          .a_supers = panel->operands.a.grid.supers, .b_supers = panel->operands.b.grid.supers,
          .row_strips = panel->a.rows->view.strips, .inner_strips = panel->b.rows->view.strips,
          .column_strips = panel->b.columns->view.strips, .packings = job->before, .items = end - first,
          .parts = type_parts(engine->type), .forms = {forms[SIDE_A], forms[SIDE_B]}));
  TRY(SCAN(engine, job->before, size));
  TRY(SCRATCH(engine, end - first, &job->pairs));
  TRY(RUN(engine, place_pair, 1, numeric->tasks.pairs + first, panel->operands.a.grid.supers,
          panel->b.rows->view.strips, job->before, job->pairs, end - first, type_parts(engine->type),
          forms[SIDE_A]));
  return transfer_fetch(engine, job->before + size, &job->total, sizeof job->total);
}

static status_t pack(job_t* job, int side) {
  enum { NUMBERS_PER_THREAD = 16 }; /* to pay for finding their place */
  const panel_t* panel = job->numeric->panel;
  const packing_t total = job->total;
  const int slice = job->form.panels[side].width * job->form.panels[side].slice_depth;
  engine_t* engine = panel->engine;
  const type_t type = engine->type;
  const matrix_t* matrix = side == SIDE_A ? &panel->a : &panel->b;
  TRY(pool_scratch(engine, total.slices[side] * slice * (type_size(type) / type_parts(type)),
                   (void*)&job->packed[side]));
  if (job->has_keys)
    TRY(SCRATCH(engine, total.panels[side] * STRIP * job->form.panels[side].width, &job->keys[side]));
  return RUN(engine, pack_panel,
             (double)total.slices[side] * slice / (double)total.panels[side] / NUMBERS_PER_THREAD,
             .supers = matrix->pattern.index.grid.supers, .segments = matrix->pattern.index.segments,
             .across_strips = (side == SIDE_A ? matrix->rows : matrix->columns)->view.strips,
             .inner_strips = panel->b.rows->view.strips, .before = job->before, .values = matrix->values,
             .norms = side == SIDE_A ? panel->operands.a_needs : panel->operands.b_norms,
             .packed = job->packed[side], .keys = job->keys[side], .items = (int)total.panels[side],
             .nsupers = matrix->pattern.nsupers, .side = side, .parts = type_parts(type),
             .form = job->form.panels[side], .real = scalar_of(type, panel->alpha[0]),
             .imaginary = scalar_of(type, panel->alpha[1]));
}

/* The most that a superblock of the bin has. */
static int count_tiles(const job_t* job, const bin_t* bin) {
  const numeric_t* numeric = job->numeric;
  const panel_t* panel = numeric->panel;
  const dense_form_t* form = &job->form;
  const int kind_of_c = (int)(bin - job->first) / panel->b.rows->nkinds, kinds = panel->b.columns->nkinds;
  const int rows = panel->a.rows->kinds[kind_of_c / kinds].widest * bin->m * type_parts(numeric->c->type);
  const int columns =
      panel->b.columns->kinds[kind_of_c % kinds].widest * round_up(bin->n, form->panels[SIDE_B].width_unit);
  return ceil_div(rows, form->panels[SIDE_A].width) * ceil_div(columns, form->panels[SIDE_B].width);
}

/* Neighbouring bins, in which each group has an item for the most tiles that any of them needs. */
typedef struct {
  const bin_t* end;
  int groups, tiles;
} joined_bins_t;

/* Many short launches would each wait for their own loads. So bins are joined while few items are idle,
 * unless the order of their sums must be fixed. */
static joined_bins_t join_bins(const job_t* job, const bin_t* first) {
  joined_bins_t joined = {.end = first};
  double busy_items = 0;
  for (const bin_t* bin = first; bin < job->end; joined.end = ++bin) {
    const int groups = bin[1].first_group - bin->first_group;
    if (groups == 0) continue;
    const int tiles = count_tiles(job, bin), most_tiles = max_int(joined.tiles, tiles);
    const double items = ((double)joined.groups + groups) * most_tiles;
    busy_items += (double)groups * tiles;
    const bool may_join = !settings()->reproducible && items <= INT_MAX &&
                          items - busy_items <= job->numeric->panel->portions.busy_tiles;
    if (joined.groups > 0 && !may_join) break;
    joined.groups += groups;
    joined.tiles = most_tiles;
  }
  return joined;
}

status_t packed_multiply(const numeric_t* numeric, int method) {
  const dense_form_t form = numeric->plans[method].form;
  job_t job = {numeric, bins_of(numeric, method), bins_of(numeric, method + 1), form,
               .has_keys = method == BY_DIRECT};
  if (job.first->first_pair == job.end->first_pair) return 0;
  const panel_t* panel = numeric->panel;
  engine_t* engine = panel->engine;
  const index_t a = panel->operands.a, b = panel->operands.b, c = numeric->c->pattern.index;
  TRY(plan_packing(&job));
  TRY(pack(&job, SIDE_A));
  TRY(pack(&job, SIDE_B));
  for (const bin_t* bin = job.first; bin->first_pair < job.end->first_pair;) {
    const joined_bins_t joined = join_bins(&job, bin);
    const bin_range_t range = range_of(bin, joined.end);
    bin = joined.end;
    TRY(RUN(engine, multiply_dense, form.lanes, .a_supers = a.grid.supers, .b_supers = b.grid.supers,
            .c_supers = c.grid.supers, .a_segments = a.segments, .b_segments = b.segments,
            .c_segments = c.segments, .row_strips = panel->a.rows->view.strips,
            .inner_strips = panel->b.rows->view.strips, .column_strips = panel->b.columns->view.strips,
            .pairs = numeric->tasks.pairs, .numbering = numeric->tasks.numbering, .before = job.before,
            .packed_pairs = job.pairs, .first_packed = job.first->first_pair, .a_packed = job.packed[SIDE_A],
            .b_packed = job.packed[SIDE_B], .a_keys = job.keys[SIDE_A], .b_keys = job.keys[SIDE_B],
            .c_values = numeric->c->values, .items = joined.groups * joined.tiles, .tiles = joined.tiles,
            .parts = type_parts(engine->type), .chunk = numeric->plans[method].chunk, .bin = range,
            .forms = {form.panels[SIDE_A], form.panels[SIDE_B]}));
  }
  for (int side = SIDE_A; side <= SIDE_B; side++) {
    pool_done_with(engine, job.packed[side]);
    pool_done_with(engine, job.keys[side]);
  }
  pool_done_with(engine, job.pairs);
  pool_done_with(engine, job.before);
  return 0;
}
