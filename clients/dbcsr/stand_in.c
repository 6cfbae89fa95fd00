/* Stands in for dbcsr_multiply. Until all ranks have their part of the result, C is as it was, and so any
 * call can still be handed to DBCSR. */
#include "buffers.h"
#include "check.h"
#include "dbcsr_acc_tools.h"
#include "failure.h"
#include "one_device.h"
#include "policy.h"
#include "statistics.h"
#include "summa.h"

#include <math.h>

/* The sparse call refuses a product beyond its limits, which smaller slabs may keep. */
static bool may_fit_in_slabs(const request_t* request, outcome_t outcome) {
  const view_t* c = &request->c;
  return outcome == MEMORY_RAN_OUT ||
         (outcome == CALL_REFUSED && ((double)c->full_rows * c->full_cols > DBCSR_ACC_SPARSE_MAX_ELEMENTS ||
                                      (double)c->nrows * c->ncols > DBCSR_ACC_SPARSE_MAX_BLOCKS));
}

/* A product is cut like the last one of its size. Memory may have been short only for a while, so fewer slabs
 * get another try now and then. */
static int guess_slabs(team_t* team, const request_t* request) {
  enum { USES_PER_TRY = 16 };
  cut_t* cut = &team->last_cut;
  if (cut->m != request->m || cut->n != request->n || cut->k != request->k) return 1;
  if (++cut->uses % USES_PER_TRY == 0 && cut->nslabs > 1) cut->nslabs /= 2;
  return cut->nslabs;
}

/* The size of a sparse product is not known beforehand. So one that does not fit is tried again in more
 * slabs. */
static outcome_t multiply(team_t* team, const request_t* request, result_t* result) {
  enum { MOST_SLABS = 256 };
  const call_t* call = request->call;
  const int guess = guess_slabs(team, request);
  for (int nslabs = guess;; nslabs *= 2) {
    double flops = 0;
    *result = nslabs == 1 && team->npools == 1 && request->fits_whole
                  ? multiply_on_one_device(team, request, &flops)
                  : multiply_by_summa(team, request, nslabs, &flops);
    const outcome_t outcome = agree_on_outcome(team->comm);
    pooled_end_call(team, outcome == ALL_IS_WELL);
    buffers_end_call(outcome == ALL_IS_WELL);
    if (outcome == ALL_IS_WELL) {
      if (nslabs > guess) team->last_cut = (cut_t){request->m, request->n, request->k, nslabs, 0};
      /* DBCSR counts 2 m n k for a product of any type, and gives each rank's share of the sum. */
      flops = statistics_sum_up(team->comm, flops, nslabs) / (type_is_complex(call->type) ? 4 : 1);
      if (call->flop) *call->flop = (int64_t)ceil(flops / team->comm.size);
      return outcome;
    }
    result_discard(result);
    if (!may_fit_in_slabs(request, outcome) || nslabs >= MOST_SLABS || nslabs >= request->c.nrows)
      return outcome;
    forget_failure();
  }
}

/* Gives NULL, or why the call is left to DBCSR after all. */
static const char* take(team_t* team, const request_t* request) {
  result_t result;
  const outcome_t outcome = multiply(team, request, &result);
  team->is_unusable = outcome == DEVICE_FAILED;
  if (outcome != ALL_IS_WELL) {
    tell_of_failure(team->is_unusable);
    return outcome == DEVICE_FAILED    ? "as the device failed"
           : outcome == MEMORY_RAN_OUT ? "as memory ran out"
                                       : "as the sparse call refused";
  }
  void* matrix = result_finish(&result);
  if (c_dbcsr_acc_get_setting(DBCSR_ACC_SETTING_CHECK) > 0) {
    statistics_lap(PHASE_STORE);
    check_result(request, matrix);
    statistics_lap(PHASE_CHECK);
  }
  adapter_swap(request->call->c, matrix);
  adapter_destroy(matrix);
  statistics_lap(PHASE_STORE);
  return NULL;
}

void dbcsr_acc_stand_in(const call_t* call) {
  statistics_begin_call();
  request_t request = request_from(call);
  team_t* team = NULL;
  failures_begin();
  const char* reason = policy_decide(&request, &team);
  statistics_lap(PHASE_WAIT);
  if (!reason) reason = take(team, &request);
  failures_end();
  if (reason) {
    call_dbcsr(call);
    statistics_lap(PHASE_DBCSR);
  }
  statistics_end_call(&request, reason);
}
