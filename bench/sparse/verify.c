#include "sparse/verify.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/parallel.h"
#include "common/random.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A figure this near a threshold of the filter may fall on either side. */
static const double BORDER = 1e-4;

/* A sum, the sum of its terms' magnitudes, and that of terms which the filter may or may not have skipped. */
typedef struct {
  double complex value;
  double magnitude, doubt;
} sum_t;

typedef struct {
  const problem_t* problem;
  const operands_t* operands;
  const csr_t* result;
  size_t* starts; /* of each block row, in elements */
  double rounding;
  int sampled_rows;
  atomic_bool is_wrong;
} check_t;

static double complex element(const csr_t* csr, size_t index) {
  const size_t parts = type_parts(csr->type), at = index * parts;
  const double* doubles = csr->data;
  const float* floats = csr->data;
  if (type_is_double(csr->type)) return parts == 1 ? doubles[at] : doubles[at] + I * doubles[at + 1];
  return parts == 1 ? floats[at] : floats[at] + I * floats[at + 1];
}

static double magnitude_of(double complex value) { return fabs(creal(value)) + fabs(cimag(value)); }

static bool agrees(const check_t* check, double complex actual, sum_t expected) {
  const double error = magnitude_of(actual - expected.value);
  return double_is_finite(&error) && error <= check->rounding * expected.magnitude + expected.doubt;
}

static double sum_of_squares(const csr_t* csr, int row, int block) {
  double sum = 0;
  for (int i = 0; i < csr->row_sizes[row] * csr->col_sizes[csr->col_idx[block]]; i++) {
    const double complex value = element(csr, csr->offsets[block] + i);
    sum += creal(value) * creal(value) + cimag(value) * cimag(value);
  }
  return sum;
}

/* ---- Single block rows ---- */

typedef struct {
  sum_t* sums; /* NULL if nothing reaches it */
  bool is_certain;
} block_t;

static sum_t* sums_of(block_t* block, int elements) {
  if (!block->sums) block->sums = allocate(elements + 1, sizeof(sum_t));
  return block->sums;
}

static void add_product(const operands_t* operands, int row, int a_block, int b_block, bool is_doubtful,
                        block_t* c) {
  const csr_t *a = &operands->a, *b = &operands->b;
  const int m = a->row_sizes[row], k = a->col_sizes[a->col_idx[a_block]],
            n = b->col_sizes[b->col_idx[b_block]];
  sum_t* sums = sums_of(c, m * n);
  c->is_certain |= !is_doubtful;
  for (int j = 0; j < n; j++)
    for (int l = 0; l < k; l++) {
      const double complex factor = element(b, b->offsets[b_block] + l + j * k);
      for (int i = 0; i < m; i++) {
        const double complex term = element(a, a->offsets[a_block] + i + l * m) * factor;
        sums[i + j * m].value += term;
        sums[i + j * m].magnitude += magnitude_of(term);
        if (is_doubtful) sums[i + j * m].doubt += magnitude_of(term);
      }
    }
}

static void compute_row(const check_t* check, int row, block_t* blocks) {
  const csr_t *a = &check->operands->a, *b = &check->operands->b, *c = &check->operands->c;
  for (int block = c->row_ptr[row]; block < c->row_ptr[row + 1]; block++) {
    const int elements = c->row_sizes[row] * c->col_sizes[c->col_idx[block]];
    sum_t* sums = sums_of(&blocks[c->col_idx[block]], elements);
    blocks[c->col_idx[block]].is_certain = true;
    for (int i = 0; i < elements; i++) {
      sums[i].value = element(c, c->offsets[block] + i);
      sums[i].magnitude = magnitude_of(sums[i].value);
    }
  }
  for (int a_block = a->row_ptr[row]; a_block < a->row_ptr[row + 1]; a_block++) {
    const double limit = pow(check->problem->filter_eps / (a->row_ptr[row + 1] - a->row_ptr[row]), 2);
    const double a_norm = sum_of_squares(a, row, a_block);
    const int inner = a->col_idx[a_block];
    for (int b_block = b->row_ptr[inner]; b_block < b->row_ptr[inner + 1]; b_block++) {
      block_t* target = &blocks[b->col_idx[b_block]];
      const double norms = limit > 0 ? a_norm * sum_of_squares(b, inner, b_block) : 0;
      if (norms < limit * (1 - BORDER) || (check->problem->retains && !target->sums)) continue;
      add_product(check->operands, row, a_block, b_block, norms < limit * (1 + BORDER), target);
    }
  }
}

/* `offset` is negative if the result lacks the block. */
static bool block_is_right(const check_t* check, block_t expected, int elements, int offset) {
  if (!expected.sums) return offset < 0;
  double squares = 0, doubt = 0;
  for (int i = 0; i < elements; i++) {
    if (offset >= 0 && !agrees(check, element(check->result, offset + i), expected.sums[i])) return false;
    squares += pow(cabs(expected.sums[i].value), 2);
    doubt += expected.sums[i].doubt;
  }
  const double least = check->problem->retains ? 0 : check->problem->filter_eps;
  if (offset >= 0) return sqrt(squares) + doubt >= least * (1 - BORDER);
  return !expected.is_certain || (least > 0 && sqrt(squares) - doubt < least * (1 + BORDER));
}

static void check_row(void* context, size_t sample) {
  check_t* check = context;
  const csr_t* result = check->result;
  const int row =
      check->sampled_rows > 1 ? (int)(sample * (result->nrows - 1) / (check->sampled_rows - 1)) : 0;
  block_t* blocks = allocate(result->ncols, sizeof *blocks);
  compute_row(check, row, blocks);
  int block = result->row_ptr[row];
  for (int column = 0; column < result->ncols; column++) {
    const bool is_there = block < result->row_ptr[row + 1] && result->col_idx[block] == column;
    const int elements = result->row_sizes[row] * result->col_sizes[column];
    const bool is_right =
        block_is_right(check, blocks[column], elements, is_there ? result->offsets[block] : -1);
    if (!is_right && !atomic_exchange(&check->is_wrong, true))
      complain("%s: the block in row %d and column %d is %s", check->problem->name, row, column,
               is_there ? "wrong" : "missing");
    block += is_there;
    free(blocks[column].sums);
  }
  free(blocks);
}

/* ---- The whole ---- */

typedef struct {
  const csr_t* matrix;
  const size_t* starts;
  const sum_t* vector;
  sum_t* sums;
} application_t;

static void apply_row(void* context, size_t row) {
  const application_t* work = context;
  const csr_t* csr = work->matrix;
  sum_t* sums = work->sums + work->starts[row];
  for (int block = csr->row_ptr[row]; block < csr->row_ptr[row + 1]; block++) {
    const sum_t* vector = work->vector + work->starts[csr->col_idx[block]];
    size_t index = csr->offsets[block];
    for (int j = 0; j < csr->col_sizes[csr->col_idx[block]]; j++)
      for (int i = 0; i < csr->row_sizes[row]; i++) {
        const double complex value = element(csr, index++);
        sums[i].value += value * vector[j].value;
        sums[i].magnitude += magnitude_of(value) * vector[j].magnitude;
      }
  }
}

static void apply(const check_t* check, const csr_t* matrix, const sum_t* vector, sum_t* sums) {
  run_tasks(apply_row, &(application_t){matrix, check->starts, vector, sums}, matrix->nrows, true);
}

static bool agrees_on_a_vector(const check_t* check) {
  const size_t length = check->starts[check->result->nrows];
  sum_t* x = allocate(4 * length + 1, sizeof(sum_t));
  sum_t *bx = x + length, *expected = bx + length, *actual = expected + length;
  for (size_t i = 0; i < length; i++) x[i] = (sum_t){random_value(i), fabs(random_value(i)), 0};
  apply(check, &check->operands->b, x, bx);
  apply(check, &check->operands->a, bx, expected);
  apply(check, &check->operands->c, x, expected);
  apply(check, check->result, x, actual);
  size_t i = 0;
  while (i < length && agrees(check, actual[i].value, expected[i])) i++;
  if (i < length) complain("%s: row %zu of the elements is wrong", check->problem->name, i);
  free(x);
  return i == length;
}

static bool flops_are_right(const check_t* check, double flops) {
  const csr_t *a = &check->operands->a, *b = &check->operands->b;
  double* widths = allocate(b->nrows, sizeof *widths);
  for (int row = 0; row < b->nrows; row++)
    for (int block = b->row_ptr[row]; block < b->row_ptr[row + 1]; block++)
      widths[row] += b->col_sizes[b->col_idx[block]];
  double expected = 0;
  for (int row = 0; row < a->nrows; row++)
    for (int block = a->row_ptr[row]; block < a->row_ptr[row + 1]; block++)
      expected += product_flops(a->type, a->row_sizes[row], 1, a->col_sizes[a->col_idx[block]]) *
                  widths[a->col_idx[block]];
  free(widths);
  if (flops != expected)
    complain("%s: %.0f flops were reported, not %.0f", check->problem->name, flops, expected);
  return flops == expected;
}

bool product_is_right(const problem_t* problem, const operands_t* operands, const csr_t* result,
                      double flops) {
  enum { SAMPLED_ROWS = 8, LEAST_ROUNDINGS = 16 };
  check_t check = {problem, operands, result, allocate(result->nrows + 1, sizeof(size_t)),
                   .sampled_rows = result->nrows < SAMPLED_ROWS ? result->nrows : SAMPLED_ROWS};
  for (int row = 0; row < result->nrows; row++)
    check.starts[row + 1] = check.starts[row] + result->row_sizes[row];
  /* Errors of random sign grow with the root of the number of terms. */
  const double roundings = LEAST_ROUNDINGS + sqrt((double)check.starts[result->nrows]);
  check.rounding = roundings * (type_is_double(problem->type) ? DBL_EPSILON : FLT_EPSILON);
  run_tasks(check_row, &check, check.sampled_rows, true);
  const bool is_whole = problem->filter_eps == 0 && !problem->retains;
  const bool is_right =
      !check.is_wrong && (!is_whole || (flops_are_right(&check, flops) && agrees_on_a_vector(&check)));
  free(check.starts);
  return is_right;
}
