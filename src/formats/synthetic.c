/* Entries first get the numbers of their blocks, then their order, and last their offsets. */
#include "formats/synthetic.h"

#include "util/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUN = 1024 };

/* SplitMix64. */
static int random_below(uint64_t* state, int bound) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (int)((bits ^ bits >> 31) % (uint64_t)bound);
}

status_t synthetic_check(const synthetic_t* synthetic) {
  TRY(shape_check(&synthetic->shape));
  REQUIRE(synthetic->size >= 1 && synthetic->size <= DBCSR_ACC_MAX_STACK_SIZE, "size is %d, outside 1 to %d",
          synthetic->size, DBCSR_ACC_MAX_STACK_SIZE);
  REQUIRE((unsigned)synthetic->pattern <= DBCSR_ACC_PATTERN_PRODUCT, "unknown pattern %d",
          (int)synthetic->pattern);
  REQUIRE((unsigned)synthetic->order <= DBCSR_ACC_ORDER_UNSORTED, "unknown order %d", (int)synthetic->order);
  REQUIRE(synthetic->run >= 0 && synthetic->run <= MOST_RUN, "run is %d, outside 0 to %d", synthetic->run,
          MOST_RUN);
  REQUIRE(synthetic->a_blocks >= 0 && synthetic->b_blocks >= 0 && synthetic->c_blocks >= 0,
          "a number of blocks is negative");
  REQUIRE(synthetic->column_bytes >= 0 && synthetic->column_bytes <= DBCSR_ACC_MAX_DIM,
          "column_bytes is %d, outside 0 to %d", synthetic->column_bytes, DBCSR_ACC_MAX_DIM);
  return 0;
}

/* ---- The random pattern. ---- */

static size_t padded_block(const synthetic_t* synthetic, int rows, int columns) {
  const int unit = max_int(1, synthetic->column_bytes / (int)type_size(synthetic->shape.type));
  return (size_t)ceil_div(rows, unit) * unit * columns;
}

status_t synthetic_outline(synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack) {
  enum { DEFAULT_RUN = 16, OPERANDS_PER_C_BLOCK = 10 };
  REQUIRE(synthetic->pattern == DBCSR_ACC_PATTERN_RANDOM, "only the random pattern has an outline");
  if (!synthetic->run) synthetic->run = DEFAULT_RUN;
  if (!synthetic->c_blocks) synthetic->c_blocks = max_int(1, synthetic->size / synthetic->run);
  synthetic->c_blocks = min_int(synthetic->c_blocks, synthetic->size);
  const int operands = clamp_int((double)OPERANDS_PER_C_BLOCK * synthetic->c_blocks, 1, INT_MAX);
  if (!synthetic->a_blocks) synthetic->a_blocks = operands;
  if (!synthetic->b_blocks) synthetic->b_blocks = operands;
  const shape_t* shape = &synthetic->shape;
  *stack =
      (c_dbcsr_acc_stack_t){.shape = *shape,
                            .def_mnk = 1,
                            .size = synthetic->size,
                            .a_elements = synthetic->a_blocks * padded_block(synthetic, shape->m, shape->k),
                            .b_elements = synthetic->b_blocks * padded_block(synthetic, shape->k, shape->n),
                            .c_elements = synthetic->c_blocks * padded_block(synthetic, shape->m, shape->n)};
  return 0;
}

/* Runs vary from a quarter to seven quarters of their mean length. */
static int run_end(const synthetic_t* synthetic, int block, uint64_t* random) {
  if (block + 1 == synthetic->c_blocks) return synthetic->size;
  const int even_end = (int)((int64_t)synthetic->size * (block + 1) / synthetic->c_blocks);
  const int reach = synthetic->size / synthetic->c_blocks * 3 / 8;
  return even_end - reach + random_below(random, 2 * reach + 1);
}

static void pick_at_random(const synthetic_t* synthetic, entry_t* entries, uint64_t* random) {
  for (int block = 0, i = 0; i < synthetic->size; block++) {
    for (const int end = run_end(synthetic, block, random); i < end; i++) {
      entries[i].a = random_below(random, synthetic->a_blocks);
      entries[i].b = random_below(random, synthetic->b_blocks);
      entries[i].c = block;
    }
  }
  if (synthetic->order != DBCSR_ACC_ORDER_UNSORTED) return;
  for (int i = synthetic->size - 1; i > 0; i--) {
    entry_t* other = &entries[random_below(random, i + 1)];
    const entry_t moved = *other;
    *other = entries[i];
    entries[i] = moved;
  }
}

/* ---- The product pattern: one patch of C after the other, as DBCSR goes about it. ---- */

/* A patch in blocks, and how full A and B are. These give the runs and the reuse of recorded stacks. The
 * blocks of C lie row by row in strips of STRIP columns. */
enum { ROWS = 48, COLUMNS = 33, STRIP = 11, FILL_PERCENT = 45, DEFAULT_PRODUCT_RUN = 8 };
enum { DEPTH_PER_RUN = 5 }; /* 1 / fill^2: how many pairs of A and B it takes to find both present */

typedef struct {
  int first_block;
  uint64_t present; /* a bit for each column */
} b_row_t;

static bool is_present(uint64_t* random) { return random_below(random, 100) < FILL_PERCENT; }

static b_row_t next_b_row(synthetic_t* synthetic, uint64_t* random) {
  b_row_t row = {.first_block = synthetic->b_blocks};
  for (int column = 0; column < COLUMNS; column++) row.present |= (uint64_t)is_present(random) << column;
  synthetic->b_blocks += __builtin_popcountll(row.present);
  return row;
}

/* A new block of A meets a row of B. Gives the new number of entries. */
static int add_products(synthetic_t* synthetic, int row, b_row_t b_row, entry_t* entries, int count) {
  int b = b_row.first_block;
  for (int column = 0; column < COLUMNS && count < synthetic->size; column++) {
    if (!(b_row.present >> column & 1)) continue;
    const int place = (column / STRIP * ROWS + row) * STRIP + column % STRIP;
    entries[count++] = (entry_t){.a = synthetic->a_blocks, .b = b++, .c = synthetic->c_blocks + place};
  }
  synthetic->a_blocks++;
  return count;
}

static status_t multiply_patches(synthetic_t* synthetic, entry_t* entries, uint64_t* random) {
  const int depth = DEPTH_PER_RUN * (synthetic->run ? synthetic->run : DEFAULT_PRODUCT_RUN);
  b_row_t* b_rows = malloc(depth * sizeof *b_rows);
  if (!b_rows) return fail_host_memory(depth * sizeof *b_rows);
  synthetic->a_blocks = synthetic->b_blocks = synthetic->c_blocks = 0;
  for (int count = 0; count < synthetic->size; synthetic->c_blocks += ROWS * COLUMNS) {
    for (int inner = 0; inner < depth; inner++) b_rows[inner] = next_b_row(synthetic, random);
    for (int row = 0; row < ROWS; row++)
      for (int inner = 0; inner < depth && count < synthetic->size; inner++)
        if (is_present(random)) count = add_products(synthetic, row, b_rows[inner], entries, count);
  }
  free(b_rows);
  return 0;
}

/* ---- Orders. ---- */

/* Blocks of A are numbered as they are met, so this keeps the order within a run. */
static int by_c_then_a(const void* one, const void* other) {
  const entry_t *first = one, *second = other;
  return first->c != second->c ? first->c - second->c : first->a - second->a;
}

/* Each block of C has its bin, which is passed on whenever it is full. */
static status_t pass_through_bins(entry_t* entries, int size) {
  enum { NBINS = 4096, BIN_SIZE = 16 };
  struct {
    int count;
    entry_t held[BIN_SIZE];
  }* bins = calloc(NBINS, sizeof *bins);
  if (!bins) return fail_host_memory(NBINS * sizeof *bins);
  entry_t* passed = entries; /* never overtakes the entry being read */
  for (int i = 0; i < size; i++) {
    const entry_t entry = entries[i];
    const int bin = random_below(&(uint64_t){entry.c}, NBINS);
    if (bins[bin].count == BIN_SIZE) {
      passed = mempcpy(passed, bins[bin].held, sizeof bins[bin].held);
      bins[bin].count = 0;
    }
    bins[bin].held[bins[bin].count++] = entry;
  }
  for (int bin = 0; bin < NBINS; bin++)
    passed = mempcpy(passed, bins[bin].held, bins[bin].count * sizeof *passed);
  free(bins);
  return 0;
}

static status_t put_in_order(const synthetic_t* synthetic, entry_t* entries) {
  enum { MOST_BINNED_FLOPS = 4000 };
  const shape_t* shape = &synthetic->shape;
  if (synthetic->order == DBCSR_ACC_ORDER_UNSORTED) return 0;
  if (synthetic->order == DBCSR_ACC_ORDER_DBCSR && 2.0 * shape->m * shape->n * shape->k <= MOST_BINNED_FLOPS)
    return pass_through_bins(entries, synthetic->size);
  if (synthetic->pattern == DBCSR_ACC_PATTERN_PRODUCT)
    qsort(entries, synthetic->size, sizeof *entries, by_c_then_a);
  return 0;
}

/* ---- Offsets. ---- */

/* Turns the number of a block into its offset, and extends the buffer over it. */
static void place_block(const synthetic_t* synthetic, int rows, int columns, int* block, size_t* elements) {
  size_t start = *block * padded_block(synthetic, rows, columns);
  if (synthetic->pattern == DBCSR_ACC_PATTERN_PRODUCT) {
    /* Blocks of other sizes lie in between, so none is aligned. */
    const int size = rows * columns, gap = size / 2 + 1;
    start = (size_t)*block * (size + gap) + random_below(&(uint64_t){*block}, gap + 1);
    if (start + size > *elements) *elements = start + size;
  }
  *block = (int)(start + 1);
}

static status_t fill_entries(synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack) {
  entry_t* entries = (entry_t*)stack->entries;
  uint64_t random = (uint64_t)synthetic->seed << 32;
  if (synthetic->pattern == DBCSR_ACC_PATTERN_RANDOM)
    pick_at_random(synthetic, entries, &random);
  else
    TRY(multiply_patches(synthetic, entries, &random));
  TRY(put_in_order(synthetic, entries));
  const int m = stack->shape.m, n = stack->shape.n, k = stack->shape.k;
  for (entry_t* entry = entries; entry < entries + stack->size; entry++) {
    *entry = (entry_t){m, n, k, entry->a, entry->b, entry->c, 0};
    place_block(synthetic, m, k, &entry->a, &stack->a_elements);
    place_block(synthetic, k, n, &entry->b, &stack->b_elements);
    place_block(synthetic, m, n, &entry->c, &stack->c_elements);
  }
  REQUIRE(stack->a_elements <= INT_MAX && stack->b_elements <= INT_MAX && stack->c_elements <= INT_MAX,
          "%d entries of %dx%dx%d need offsets beyond %d: use fewer entries or blocks", stack->size, m, n, k,
          INT_MAX);
  return 0;
}

status_t synthetic_generate(synthetic_t synthetic, c_dbcsr_acc_stack_t* stack) {
  c_dbcsr_acc_stack_t made = {.shape = synthetic.shape, .def_mnk = 1, .size = synthetic.size};
  if (synthetic.pattern == DBCSR_ACC_PATTERN_RANDOM) TRY(synthetic_outline(&synthetic, &made));
  entry_t* entries = calloc(made.size, sizeof *entries);
  if (!entries) return fail_host_memory(made.size * sizeof *entries);
  made.entries = (int*)entries;
  const status_t status = fill_entries(&synthetic, &made);
  if (status)
    free(made.entries);
  else
    *stack = made;
  return status;
}
