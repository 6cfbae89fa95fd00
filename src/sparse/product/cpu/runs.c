#include "sparse/product/cpu/runs.h"

#include "runtime/parallel.h"
#include "sparse/product/cpu/loops.h"
#include "util/numbers.h"

/* An item is half the rows of a superblock of C, and a quarter of its columns. With blocks of 23, that and
 * the blocks of B in use fit a second cache of 1 MiB. */
enum { ITEMS_DOWN = 2, ITEMS_ACROSS = 4, ITEMS_PER_GROUP = ITEMS_DOWN * ITEMS_ACROSS };

typedef struct {
  const cpu_work_t* work;
  super_t c;
  unsigned rows, columns;
  places_t a, b; /* of one pair */
} item_t;

/* The bits of one of `parts` even parts of a strip of `count` rows. */
static unsigned part_of_strip(int count, int part, int parts) {
  return (unsigned)((1ULL << count * (part + 1) / parts) - (1ULL << count * part / parts));
}

/* Gives the number of products with the inner blocks from `first` to `end`. */
static int add_runs(const item_t* item, const factors_t* factors, int first, int end) {
  const matrix_t* c = item->work->c;
  run_function_t* add_run = run_function_for(c->type, item->c.m);
  int products = 0;
  FOR_BITS(rows, item->rows) {
    const segment_t segment = c->pattern.index.segments[segment_of(item->c, lowest_bit(rows))];
    FOR_BITS(columns, item->columns & segment.columns) {
      const int row = __builtin_ctz(rows), column = __builtin_ctz(columns);
      term_t terms[STRIP];
      int count = 0;
      for (int inner = first; inner < end; inner++) {
        terms[count] = (term_t){item->a.elements[inner][row], item->b.elements[column][inner]};
        count += item->b.keys.of[column][inner] >= item->a.keys.of[inner][row];
      }
      const int element = element_of(segment, lowest_bit(columns), item->c.m * item->c.n);
      if (count) add_run(factors, terms, count, (char*)c->values + element * type_size(c->type));
      products += count;
    }
  }
  return products;
}

static void add_pair(item_t* item, pair_t pair) {
  enum { CACHED_BYTES = 20 << 10 }; /* of a row of A, which stays in the first cache for all columns */
  const panel_t* panel = item->work->panel;
  const super_t a = panel->operands.a.grid.supers[pair.a], b = panel->operands.b.grid.supers[pair.b];
  find_places(panel, SIDE_A, a, &item->a);
  find_places(panel, SIDE_B, b, &item->b);
  const factors_t factors = {panel->a.values, panel->b.values, {a.m, b.n, a.n}, panel->alpha[0]};
  const double block_bytes = (double)a.m * a.n * (double)type_size(panel->a.type);
  const int inners = count_rows(&panel->b, b),
            step = even_piece(inners, clamp_int(CACHED_BYTES / block_bytes, 1, STRIP));
  int64 products = 0;
  for (int first = 0; first < inners; first += step)
    products += add_runs(item, &factors, first, min_int(first + step, inners));
  item->work->done->products += products;
  item->work->done->volume += products * a.m * a.n * b.n;
}

static void multiply_items(const void* shared, int first, int end) {
  const cpu_work_t* work = shared;
  item_t item = {.work = work};
  for (int number = first; number < end; number++) {
    const int group = number / ITEMS_PER_GROUP, part = number % ITEMS_PER_GROUP;
    item.c = super_of_group(work, group);
    item.rows = item.c.rows & part_of_strip(count_rows(work->c, item.c), part / ITEMS_ACROSS, ITEMS_DOWN);
    item.columns =
        item.c.columns & part_of_strip(count_columns(work->c, item.c), part % ITEMS_ACROSS, ITEMS_ACROSS);
    for (int i = work->starts[group]; i < work->starts[group + 1] && item.rows && item.columns; i++)
      add_pair(&item, work->pairs[i]);
  }
}

void multiply_by_runs(const cpu_work_t* work) {
  parallel_for(work->ngroups * ITEMS_PER_GROUP, work->flops, multiply_items, work);
}
