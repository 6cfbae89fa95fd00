/* The filter on products. It skips one if the squared norms of its blocks, as floats, multiply to less than
 * the threshold of the row: (eps / blocks in the row)^2. For each block of A we work out the least squared
 * norm that a block of B needs, and so the test of a product is one comparison. */

/* A and B, as the steps of a product see them. Without a filter, the last three are NULL. */
typedef struct {
  index_t a, b;
  GLOBAL const wide_t* a_needs;
  GLOBAL const wide_t* b_norms;
  GLOBAL const wide_t* b_largest; /* the norm in each segment */
} operands_view_t;

/* An item is a slot of A's rows. */
typedef struct {
  index_t a;
  axis_view_t rows;
  GLOBAL const int* row_blocks; /* the caller's counts, or NULL */
  GLOBAL wide_t* thresholds;
  GLOBAL unsigned* is_too_wide; /* whether some test would go wrong in narrow numbers; this clears it */
  int items;
  wide_t eps;
} set_threshold_t;

FUNCTION int count_row_blocks(index_t index, int strip, unsigned row) {
  int blocks = 0;
  for (int i = index.grid.row_starts[strip]; i < index.grid.row_starts[strip + 1]; i++)
    if (index.grid.supers[i].rows & row)
      blocks += count_bits(index.segments[segment_of(index.grid.supers[i], row)].columns);
  return blocks;
}

STEP(set_threshold) {
  enum { MORE_BITS = 38 };
  const int strip = thread.item / STRIP;
  if (thread.item == 0) *args->is_too_wide = 0;
  if (thread.item % STRIP >= args->rows.strips[strip].count) return;
  const int64 blocks =
      larger(1, args->row_blocks ? args->row_blocks[args->rows.indices[thread.item]]
                                 : count_row_blocks(args->a, strip, bit_of_slot(thread.item)));
  /* OpenCL need not round a quotient of floats correctly, so this divides integers. */
  const int64 digits = ((args->eps & (FLOAT_UNIT - 1)) + FLOAT_UNIT) << MORE_BITS;
  const float quotient = (float)(digits / blocks | (digits % blocks != 0));
  const wide_t share = widen(quotient, exponent_of(args->eps) - FLOAT_BITS - MORE_BITS);
  args->thresholds[thread.item] = widen(mantissa_of(share) * mantissa_of(share), 2 * exponent_of(share));
}

/* The least number whose product with `norm` is not below the threshold. A NaN is never skipped. */
FUNCTION wide_t least_factor(wide_t norm, wide_t threshold) {
  enum { DIVISION_ERROR = 4 }; /* in units of the last place */
  if (norm == WIDE_HUGE || norm == WIDE_ZERO) return -norm;
  const float have = mantissa_of(norm), want = mantissa_of(threshold);
  int factor = as_int(want / have) - DIVISION_ERROR;
  while (have * as_float(factor) < want) factor++;
  return widen(as_float(factor), exponent_of(threshold) - exponent_of(norm));
}

/* An item is a segment of A. */
typedef struct {
  index_t a;
  GLOBAL const wide_t *norms, *thresholds;
  GLOBAL wide_t* needs;
  GLOBAL unsigned* is_too_wide;
  int items;
} set_needs_t;

STEP(set_needs) {
  const segment_t segment = args->a.segments[thread.item];
  const super_t super = args->a.grid.supers[segment.super];
  const wide_t threshold = args->thresholds[super.row * STRIP + place_of(row_of_segment(super, thread.item))];
  FOR_LANES(rank, count_bits(segment.columns)) {
    const wide_t need = least_factor(args->norms[segment.first_block + rank], threshold);
    args->needs[segment.first_block + rank] = need;
    if (narrow(need) == -MOST_NARROW) set_bits(args->is_too_wide, 1);
  }
}

typedef struct {
  GLOBAL const segment_t* segments;
  GLOBAL const wide_t* norms;
  GLOBAL wide_t* largest;
  GLOBAL unsigned* is_too_wide;
  int items;
} find_largest_t;

STEP(find_largest) {
  const segment_t segment = args->segments[thread.item];
  wide_t largest = WIDE_ZERO;
  for (int rank = 0; rank < count_bits(segment.columns); rank++)
    largest = larger(largest, args->norms[segment.first_block + rank]);
  args->largest[thread.item] = largest;
  if (narrow(largest) == MOST_NARROW) set_bits(args->is_too_wide, 1);
}

/* The inner blocks through which a segment of A adds to a column of B, of those that both have. Taking
 * several at a time keeps their loads in flight together. */
FUNCTION unsigned passing_inners(operands_view_t operands, segment_t a, super_t b, unsigned column,
                                 unsigned rest) {
  enum { AT_ONCE = 4 };
  unsigned passing = 0;
  while (rest) {
    unsigned inner = 0;
    for (int i = 0; i < AT_ONCE; i++) {
      inner = rest ? lowest_bit(rest) : inner;
      rest &= rest - 1;
      const wide_t norm = operands.b_norms[block_of(operands.b.segments[segment_of(b, inner)], column)];
      passing |= norm >= operands.a_needs[block_of(a, inner)] ? inner : 0;
    }
  }
  return passing;
}
