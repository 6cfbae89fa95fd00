#include "sparse/product/product.h"

#include "model/settings.h"
#include "sparse/engine/pool.h"
#include "sparse/matrix/blocks.h"
#include "sparse/product/direct.h"
#include "sparse/product/methods.h"
#include "sparse/product/symbolic.h"
#include "sparse/product/verify.h"
#include "util/numbers.h"

#include <math.h>

static bool is_zero(const double factor[2]) { return factor[0] == 0 && factor[1] == 0; }

/* ---- Checks ---- */

static status_t change_of_op(const char* name, int letter, int* change) {
  switch (letter) {
  case 0:
  case 'N':
  case 'n': *change = 0; return 0;
  case 'T':
  case 't': *change = TRANSPOSED; return 0;
  case 'C':
  case 'c': *change = TRANSPOSED | CONJUGATED; return 0;
  default: return fail(DBCSR_ACC_ERROR_ARGUMENT, "%s is %d, and must be 'N', 'T' or 'C'", name, letter);
  }
}

static status_t check_factor(type_t type, const double factor[2]) {
  REQUIRE(type_is_complex(type) || factor[1] == 0,
          "alpha or beta has an imaginary part, but the matrices are real");
  return 0;
}

static status_t check_same_type(const matrix_t* a, const char* name, const matrix_t* other) {
  REQUIRE(a->type == other->type, "A is %s, but %s is %s", type_name(a->type), name, type_name(other->type));
  return 0;
}

/* An operand, with the axes of op(X). */
typedef struct {
  const matrix_t* matrix;
  int op;
  axis_t *rows, *columns;
} operand_t;

static status_t take_operand(const char* name, const matrix_t* matrix, const char* op_name, int letter,
                             operand_t* operand) {
  REQUIRE(matrix->rows, "%s is blank: nothing was uploaded to it or multiplied into it", name);
  int op = 0;
  TRY(change_of_op(op_name, letter, &op));
  *operand =
      (operand_t){matrix, op, op ? matrix->columns : matrix->rows, op ? matrix->rows : matrix->columns};
  return 0;
}

static status_t check_fit(operand_t a, operand_t b, const matrix_t* c) {
  const char *a_rows = a.op ? "columns of A" : "rows of A", *b_columns = b.op ? "rows of B" : "columns of B";
  TRY(check_same_type(a.matrix, "B", b.matrix));
  TRY(axes_match(a.op ? "rows of A" : "columns of A", a.columns, b.op ? "columns of B" : "rows of B",
                 b.rows));
  if (!c->rows)
    return c->symmetry ? axes_match_in_size("rows of a C with a symmetry", a.rows, "columns", b.columns) : 0;
  TRY(check_same_type(a.matrix, "C", c));
  TRY(axes_match(a_rows, a.rows, "rows of C", c->rows));
  return axes_match(b_columns, b.columns, "columns of C", c->columns);
}

static status_t limits_of_c(const sparse_product_t* product, const matrix_t* c, limits_t* limits) {
  TRY(check_factor(c->type, product->beta));
  TRY(bounds_of("the rows", product->options.rows, c->rows, &limits->rows));
  return bounds_of("the columns", product->options.cols, c->columns, &limits->columns);
}

/* ---- The sum so far ---- */

/* What counts of it: with a beta of 0, perhaps none of C's blocks. */
static matrix_t old_sum(const sparse_product_t* product, matrix_t sum, limits_t limits) {
  const bool keeps = product->has_own_values || !is_zero(product->beta) || product->options.retain_sparsity ||
                     !matrix_is_within(&sum, limits);
  if (!keeps) sum.pattern = (pattern_t){0};
  return sum;
}

/* Values of its own are made at first, so that a failure leaves C as it was, and then only for a new pattern.
 */
static status_t adopt_pattern(engine_t* engine, sparse_product_t* product, const matrix_t* old, matrix_t sum,
                              limits_t limits) {
  if (product->has_own_values && sum.pattern.nblocks == old->pattern.nblocks) return 0;
  TRY(matrix_scale_from(engine, &sum, old, product->has_own_values ? ONE : product->beta, limits));
  matrix_assign(engine, &product->sum, &sum);
  product->has_own_values = true;
  return 0;
}

/* ---- A pair of panels ---- */

static status_t expand_operands(panel_t* panel, operand_t a, operand_t b, limits_t limits, bounds_t inner) {
  const limits_t of_a = {limits.rows, inner}, of_b = {inner, limits.columns};
  TRY(blocks_expand(panel->engine, a.matrix, a.op, of_a, &panel->a));
  if (a.matrix->values == b.matrix->values && a.matrix->values && a.op == b.op &&
      !memcmp(&of_a, &of_b, sizeof of_a))
    panel->b = panel->a;
  else
    TRY(blocks_expand(panel->engine, b.matrix, b.op, of_b, &panel->b));
  return 0;
}

static status_t multiply_panel(sparse_product_t* product, panel_t* panel, const matrix_t* old,
                               limits_t limits) {
  const bool retains = product->options.retain_sparsity;
  const bool has_products =
      panel->a.pattern.nblocks && panel->b.pattern.nblocks && (!retains || old->pattern.nblocks);
  if (!has_products) return adopt_pattern(panel->engine, product, old, *old, limits);
  TRY(panel_view_operands(panel));
  TRY(panel_end_phase(panel, DBCSR_ACC_PHASE_NORMS));

  pair_finder_t finder;
  matrix_t sum = *old;
  TRY(pairs_prepare(panel, retains ? &old->pattern : NULL, &finder));
  if (!retains) TRY(symbolic_phase(&finder, &sum));
  TRY(panel_end_phase(panel, DBCSR_ACC_PHASE_PATTERN));
  TRY(adopt_pattern(panel->engine, product, old, sum, limits));
  TRY(panel_end_phase(panel, DBCSR_ACC_PHASE_SCALE));

  for (int64 portion = 0; portion < finder.portions && sum.pattern.nelements > 0; portion++) {
    TRY(pairs_find(&finder, portion));
    if (finder.pairs.size == 0) continue;
    TRY(product->portions.is_verified ? verified_numeric_phase(panel, &finder.pairs, &product->sum)
                                      : numeric_phase(panel, &finder.pairs, &product->sum, &(bool){0}));
  }
  return 0;
}

static void note_workspace(const engine_t* engine, size_t copies, report_t* report) {
  const size_t bytes = pool_workspace(engine) + copies;
  if (bytes > report->workspace_bytes) report->workspace_bytes = bytes;
}

static size_t bytes_of_copy(const matrix_t* copy, const matrix_t* original) {
  return copy->values && copy->values != original->values ? matrix_bytes(copy) : 0;
}

/* ---- The whole ---- */

status_t product_begin(engine_t* engine, const double beta[2], const matrix_t* c, const options_t* options,
                       sparse_product_t* product) {
  REQUIRE(isfinite(options->filter_eps) && options->filter_eps >= 0,
          "filter_eps is %g, and must be finite and not negative", options->filter_eps);
  TRY(change_of_op("transa", options->transa, &(int){0}));
  TRY(change_of_op("transb", options->transb, &(int){0}));
  *product =
      (sparse_product_t){.options = *options, .portions = usual_portions(engine), .beta = {beta[0], beta[1]}};
  product->portions.is_verified = settings()->check;
  if (c->rows) TRY(limits_of_c(product, c, &(limits_t){0}));
  matrix_assign(engine, &product->sum, c);
  return 0;
}

status_t product_add(engine_t* engine, sparse_product_t* product, const double alpha[2], const matrix_t* a,
                     const matrix_t* b) {
  const options_t* options = &product->options;
  operand_t op_a, op_b;
  TRY(take_operand("A", a, "transa", options->transa, &op_a));
  TRY(take_operand("B", b, "transb", options->transb, &op_b));
  TRY(check_fit(op_a, op_b, &product->sum));
  TRY(check_factor(a->type, alpha));
  matrix_t sum = product->sum;
  if (!sum.rows) sum = (matrix_t){a->type, sum.symmetry, .rows = op_a.rows, .columns = op_b.columns};
  limits_t limits;
  bounds_t inner;
  TRY(limits_of_c(product, &sum, &limits));
  for (int row = 0; options->row_blocks && row < sum.rows->count; row++)
    REQUIRE(options->row_blocks[row] >= 0, "row_blocks holds %d", options->row_blocks[row]);
  TRY(bounds_of("k", options->k, op_a.columns, &inner));

  engine->type = a->type;
  panel_t panel = {engine,
                   options,
                   product->portions,
                   {alpha[0], alpha[1]},
                   .counters = &product->counters,
                   .report = &product->report,
                   .phase_began = seconds_now()};
  if (!is_zero(alpha) || options->multiply_by_zero) TRY(expand_operands(&panel, op_a, op_b, limits, inner));
  const matrix_t old = old_sum(product, sum, limits);
  TRY(multiply_panel(product, &panel, &old, limits));
  note_workspace(engine, bytes_of_copy(&panel.a, a) + bytes_of_copy(&panel.b, b), &product->report);
  return 0;
}

status_t product_finish(engine_t* engine, sparse_product_t* product, matrix_t* c) {
  const options_t* options = &product->options;
  panel_t timer = {engine, options, .report = &product->report, .phase_began = seconds_now()};
  engine->type = product->sum.type;
  if (product->sum.rows && !product->has_own_values) {
    limits_t limits;
    TRY(limits_of_c(product, &product->sum, &limits));
    const matrix_t old = old_sum(product, product->sum, limits);
    TRY(adopt_pattern(engine, product, &old, old, limits));
  }
  matrix_t result = product->sum;
  if (options->filter_eps > 0 && !options->retain_sparsity) {
    TRY(matrix_filter(engine, &product->sum, options->filter_eps, &result));
    TRY(panel_end_phase(&timer, DBCSR_ACC_PHASE_FILTER));
  }
  note_workspace(engine, 0, &product->report);
  TRY(direct_report(engine, product->counters, &product->report));
  matrix_assign(engine, c, &result);
  return 0;
}

void product_release(engine_t* engine, sparse_product_t* product) {
  matrix_release(engine, &product->sum);
  pool_let_go(engine, product->counters);
}
