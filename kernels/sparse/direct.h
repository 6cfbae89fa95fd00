/* The direct method, which tests each product and multiplies at once. The CPU goes through the blocks where
 * they lie. A device uses the panels of dense.h, and counts the products in a step of its own. */
enum { COUNTERS = 256 };

/* Each is a number of 64 bits, since a device need not add those atomically. */
typedef struct {
  unsigned products[2], volume[2];
} counter_t;

/* An item is a group. Only the host has this step, for real types. */
typedef struct {
  operands_view_t operands;
  GLOBAL const super_t* c_supers;
  GLOBAL const segment_t* c_segments;
  GLOBAL const pair_t* pairs;
  GLOBAL const numbering_t* numbering;
  GLOBAL const REAL *a_values, *b_values;
  GLOBAL REAL* c_values;
  GLOBAL counter_t* counters;
  int items, m, n, k, chunk;
  bin_range_t bin;
  scalar_t alpha;
} multiply_direct_t;

FUNCTION void add_to_counter(GLOBAL unsigned* halves, int64 number) {
  const unsigned low = (unsigned)number, before = add_to_word(halves, low);
  const unsigned high = (unsigned)(number >> HALF_KEY_BITS) + (before + low < low);
  if (high) add_to_word(halves + 1, high);
}

FUNCTION void add_products(GLOBAL counter_t* counter, int64 products, int64 volume) {
  if (products == 0) return;
  add_to_counter(counter->products, products);
  add_to_counter(counter->volume, products * volume);
}

/* An item is a pair, and a lane takes a row. So all lanes read the same norms of B. */
typedef struct {
  operands_view_t operands;
  GLOBAL const super_t* c_supers;
  GLOBAL const segment_t* c_segments;
  GLOBAL const pair_t* pairs;
  GLOBAL counter_t* counters;
  int items;
  int c_has_all; /* whether C has every block that a product passes for, as without a symmetry or retaining */
} count_passing_t;

FUNCTION int count_in_row(operands_view_t operands, segment_t a, super_t b, unsigned c_columns,
                          int c_has_all) {
  int passing = 0;
  FOR_BITS(rest, b.rows) {
    const segment_t segment = operands.b.segments[segment_of(b, lowest_bit(rest))];
    GLOBAL const wide_t* norm = operands.b_norms + segment.first_block;
    const wide_t need =
        a.columns & lowest_bit(rest) ? operands.a_needs[block_of(a, lowest_bit(rest))] : WIDE_HUGE + 1;
    if (operands.b_largest[segment_of(b, lowest_bit(rest))] < need) continue;
    if (c_has_all) {
      for (int rank = 0; rank < count_bits(segment.columns); rank++) passing += norm[rank] >= need;
      continue;
    }
    FOR_BITS(columns, segment.columns) {
      if (*norm++ >= need && (lowest_bit(columns) & c_columns)) passing++;
    }
  }
  return passing;
}

STEP(count_passing) {
  const pair_t pair = args->pairs[thread.item];
  const super_t a = args->operands.a.grid.supers[pair.a], b = args->operands.b.grid.supers[pair.b],
                c = args->c_supers[lower_of(pair.key)];
  FOR_LANES(place, STRIP) {
    const int passing =
        count_in_row(args->operands, segment_if_there(args->operands.a.segments, a, 1U << place), b,
                     segment_if_there(args->c_segments, c, 1U << place).columns, args->c_has_all);
    add_products(args->counters + (thread.item * STRIP + place) % COUNTERS, passing, (int64)a.m * a.n * b.n);
  }
}
