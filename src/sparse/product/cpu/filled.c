#include "sparse/product/cpu/filled.h"

#include "sparse/engine/pool.h"
#include "sparse/product/cpu/masked.h"
#include "sparse/product/cpu/runs.h"
#include "util/numbers.h"

enum { BY_RUNS, BY_MASKS, BY_OTHERS };

/* ---- Choosing ---- */

/* Of the superblocks from `first` to `end`. */
static int count_blocks(const matrix_t* matrix, int first, int end) {
  const pattern_t* pattern = &matrix->pattern;
  const super_t* supers = pattern->index.grid.supers;
  return (end < pattern->nsupers ? supers[end].first_block : pattern->nblocks) - supers[first].first_block;
}

static int blocks_of(const matrix_t* matrix, int number) { return count_blocks(matrix, number, number + 1); }

/* The share of its places at which a superblock has blocks. */
static double fill_of(const matrix_t* matrix, int number) {
  const super_t super = matrix->pattern.index.grid.supers[number];
  return (double)blocks_of(matrix, number) / (count_rows(matrix, super) * count_columns(matrix, super));
}

/* The alternative is the direct method. The costs are nanoseconds, measured on a core with AVX2. A filter
 * saves both methods about the same share of their arithmetic. */
static bool masks_are_faster(const panel_t* panel, pair_t pair, double a_fill, double b_fill) {
  static const double TEST = 3, PRODUCT = 3, DIRECT_MULTIPLY = 0.055;
  static const double PAIR = 3000, PLACE = 0.25, MASKED_MULTIPLY = 0.055, PACKED_NUMBER = 2;
  const grid_t b_grid = panel->operands.b.grid;
  const super_t a = panel->operands.a.grid.supers[pair.a], b = b_grid.supers[pair.b];
  const double rows = count_rows(&panel->a, a), inners = count_rows(&panel->b, b),
               columns = count_columns(&panel->b, b);
  const double direct = (panel->operands.a_needs ? TEST : 0) + PRODUCT + DIRECT_MULTIPLY * a.m * a.n * b.n;
  /* Each block of B meets all rows of A. */
  const double masked = PLACE + b_fill * MASKED_MULTIPLY * a.m * (a.n + 1) * (b.n + b.n % 2);
  /* A packed superblock serves about as many pairs as this row of B has superblocks like this one. */
  const double uses =
      (double)count_blocks(&panel->b, b_grid.row_starts[b.row], b_grid.row_starts[b.row + 1]) /
      blocks_of(&panel->b, pair.b);
  const double packing = PACKED_NUMBER * (rows * a.m + columns * b.n) * inners * a.n / uses;
  return PAIR + packing < rows * inners * columns * (a_fill * b_fill * direct - masked);
}

static int method_for(const panel_t* panel, pair_t pair) {
  enum { LEAST_FILL = 4, LEAST_RUN = 7, LARGEST_IN_RUNS = 40, MOST_MASKED_VOLUME = 64 };
  const double a_fill = fill_of(&panel->a, pair.a), b_fill = fill_of(&panel->b, pair.b);
  /* The fill also bounds the memory of the packed copies. */
  if (a_fill * LEAST_FILL < 1 || b_fill * LEAST_FILL < 1) return BY_OTHERS;
  const super_t a = panel->operands.a.grid.supers[pair.a], b = panel->operands.b.grid.supers[pair.b];
  const int inners = count_rows(&panel->b, b), largest = max_int(a.m, max_int(a.n, b.n));
  if (!a.m || !a.n || !b.n || largest > LARGEST_IN_RUNS) return BY_OTHERS;
  if (min_int(a.m, b.n) > DIRECT_LARGEST) return a_fill * b_fill * inners >= LEAST_RUN ? BY_RUNS : BY_OTHERS;
  /* Beyond that volume the gain is not worth the memory of the copies. */
  const bool is_tiny = largest <= DIRECT_LARGEST && a.m * a.n * b.n <= MOST_MASKED_VOLUME;
  return is_tiny && masks_are_faster(panel, pair, a_fill, b_fill) ? BY_MASKS : BY_OTHERS;
}

/* ---- Multiplying ---- */

/* `pairs` are sorted by their keys. */
static status_t multiply(panel_t* panel, const pair_t* pairs, int npairs, const matrix_t* c, int method,
                         bool* is_done) {
  int* starts = NULL;
  TRY(SCRATCH(panel->engine, npairs + 1, &starts));
  done_t done = {0};
  cpu_work_t work = {panel, c, pairs, starts, npairs, .done = &done};
  for (int i = 0; i < npairs; i++) {
    if (i == 0 || pairs[i].key != pairs[i - 1].key) starts[work.ngroups++] = i;
    const super_t a = panel->operands.a.grid.supers[pairs[i].a],
                  b = panel->operands.b.grid.supers[pairs[i].b];
    work.flops +=
        product_flops(c->type, a.m, b.n, a.n) * blocks_of(&panel->a, pairs[i].a) * count_bits(b.columns);
  }
  starts[work.ngroups] = npairs;
  *is_done = true;
  if (method == BY_RUNS)
    multiply_by_runs(&work);
  else
    TRY(multiply_masked(&work, is_done));
  pool_done_with(panel->engine, starts);
  report_t* report = panel->report;
  report->flops += product_flops(c->type, 1, 1, 1) * (double)done.volume;
  report->products += done.products;
  *(method == BY_RUNS ? &report->direct_products : &report->dense_products) += done.products;
  return 0;
}

static bool has_filled_pair(const panel_t* panel, list_t pairs) {
  const pair_t* pair = (const pair_t*)pairs.records;
  for (const pair_t* end = pair + pairs.size; pair < end; pair++)
    if (pair->key != NO_PAIR && method_for(panel, *pair) != BY_OTHERS) return true;
  return false;
}

/* Sorts a copy by method and superblock of C. */
static status_t sort_by_method(const panel_t* panel, list_t pairs, const matrix_t* c, list_t* sorted) {
  TRY(SCRATCH(panel->engine, pairs.size, &sorted->records));
  sorted->size = 0;
  for (int i = 0; i < pairs.size; i++) {
    pair_t pair = ((const pair_t*)pairs.records)[i];
    const int number = pair.key == NO_PAIR
                           ? -1
                           : find_super(c->pattern.index.grid, panel->operands.a.grid.supers[pair.a].row,
                                        panel->operands.b.grid.supers[pair.b].column);
    if (number < 0) continue;
    pair.key = key_of(method_for(panel, pair), number);
    ((pair_t*)sorted->records)[sorted->size++] = pair;
  }
  return list_sort(panel->engine, sorted);
}

status_t multiply_filled_pairs(panel_t* panel, list_t pairs, const matrix_t* c, list_t* rest) {
  if (!engine_is_cpu(panel->engine) || type_is_complex(c->type) || panel->portions.has_stacks_only ||
      !has_filled_pair(panel, pairs))
    return 0;
  TRY(sort_by_method(panel, pairs, c, rest));
  pair_t* sorted = (pair_t*)rest->records;
  int first = 0; /* that is not done */
  for (int method = BY_RUNS; method < BY_OTHERS; method++) {
    const int end = search_pairs(sorted, rest->size, key_of(method + 1, 0));
    bool is_done = true;
    if (first < end) TRY(multiply(panel, sorted + first, end - first, c, method, &is_done));
    if (is_done) first = end;
  }
  rest->size -= first;
  memmove(sorted, sorted + first, rest->size * sizeof *sorted);
  return panel_end_phase(panel, DBCSR_ACC_PHASE_MULTIPLY);
}
