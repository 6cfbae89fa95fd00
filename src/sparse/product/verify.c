#include "sparse/product/verify.h"

#include "model/reference.h"
#include "sparse/algebra/numbers.h"
#include "sparse/algebra/sums.h"
#include "sparse/engine/pool.h"
#include "sparse/product/methods.h"

#include <math.h>

static const double MINUS_ONE[] = {-1, 0};

static status_t repeat_with_stacks(panel_t* panel, list_t* pairs, const matrix_t* c) {
  const portions_t portions = panel->portions;
  report_t *report = panel->report, ignored = {0};
  panel->portions.has_stacks_only = true;
  panel->report = &ignored;
  const status_t status = numeric_phase(panel, pairs, c, &(bool){0});
  panel->portions = portions;
  panel->report = report;
  return status;
}

/* For the Frobenius norm of the difference. Rounding errors add up like a random walk along k. */
static status_t tolerance_of(const panel_t* panel, const matrix_t* expected, double* tolerance) {
  enum { SAFETY = 8 };
  double a = 0, b = 0, c = 0;
  TRY(algebra_frobenius_norm(panel->engine, &panel->a, &a));
  TRY(algebra_frobenius_norm(panel->engine, &panel->b, &b));
  TRY(algebra_frobenius_norm(panel->engine, expected, &c));
  const double underflow = (type_is_double(expected->type) ? DBL_MIN : FLT_MIN) * expected->pattern.nelements;
  const double rounding =
      scalar_epsilon(expected->type) * (hypot(panel->alpha[0], panel->alpha[1]) * a * b + c);
  *tolerance = SAFETY * sqrt((double)panel->b.rows->extent) * (rounding + underflow);
  /* The products that stacks skip sum to less than filter_eps in a block, which may have a mirror image. */
  if (panel->options->keep_small_products)
    *tolerance += panel->options->filter_eps * sqrt(2.0 * expected->pattern.nblocks);
  return 0;
}

static status_t compare(const panel_t* panel, const matrix_t* c, const matrix_t* expected) {
  matrix_t difference;
  double distance = 0, tolerance = 0;
  TRY(algebra_add(panel->engine, ONE, *c, MINUS_ONE, *expected, &difference));
  TRY(algebra_frobenius_norm(panel->engine, &difference, &distance));
  pool_done_with(panel->engine, difference.values);
  TRY(tolerance_of(panel, expected, &tolerance));
  if (distance <= tolerance || !isfinite(tolerance)) return 0;
  return fail(DBCSR_ACC_ERROR_KERNEL,
              "DBCSR_ACC_CHECK: the product is %g away from that by stacks, and rounding explains %g",
              distance, tolerance);
}

status_t verified_numeric_phase(panel_t* panel, list_t* pairs, const matrix_t* c) {
  matrix_t expected = *c;
  bool is_all_stacks = true;
  TRY(matrix_scale_from(panel->engine, &expected, c, ONE, matrix_no_limits(c)));
  TRY(numeric_phase(panel, pairs, c, &is_all_stacks));
  if (!is_all_stacks) {
    TRY(repeat_with_stacks(panel, pairs, &expected));
    TRY(compare(panel, c, &expected));
  }
  pool_done_with(panel->engine, expected.values);
  return 0;
}
