/* The numeric phase has three methods, and each pair gets the one that a cost model expects to be fastest:
 *
 * - stacks.h lists the products for the multiply kernels.
 * - dense.h multiplies the two superblocks as dense matrices. Products that the filter skips are then listed
 *   as stacks, and subtracted.
 * - direct.h tests each product and multiplies at once, where a list would cost more than that.
 *
 * The pairs are sorted by bin, which stands for a method and a kind of m, n and k, and then by superblock of
 * C. Those with one key are cut into chunks along k. */
enum { BY_STACKS, BY_DENSE, BY_DIRECT, METHODS };
enum { DIRECT_LARGEST = 8 }; /* the block size up to which the CPU's direct method beats stacks */

/* How one operand is packed. The depth runs along k, and the width along m or n. */
typedef struct {
  short width, fragment;       /* of a tile; of a fragment */
  short slice_depth;           /* that of two fragments; a panel's depth is padded to a multiple of it */
  char width_unit, depth_unit; /* each block is padded to multiples of these */
} panel_form_t;

/* Femtoseconds of the whole device. They are integers, so that every device decides alike. */
typedef struct {
  int entry, stack_flop;      /* listing and starting a product; its arithmetic */
  int test;                   /* counting a product under a filter */
  int dense_flop, dense_pair; /* the second is for starting any packed pair, in nanoseconds */
  int direct_flop;            /* this and dense_flop are 0 where the method is not on offer */
} costs_t;

typedef struct {
  operands_view_t operands;
  grid_t c;
  GLOBAL const strip_t *row_strips, *inner_strips, *column_strips;
  GLOBAL const unsigned* is_too_wide;
  GLOBAL pair_t* pairs;
  int items;
  short row_kinds, inner_kinds, column_kinds, parts;
  short subtracts, halves;  /* whether dense pairs pay for skipped products; whether C has a symmetry */
  short largest_unpacked;   /* on the CPU, blocks up to this size always get the direct method */
  panel_form_t direct_form; /* of B */
  costs_t costs;
} bin_pair_t;

/* What a pair holds. The products that pass the filter are estimated from one sample for each k. */
typedef struct {
  int64 products, passing;
  int a_blocks, b_blocks;
} census_t;

FUNCTION census_t take_census(operands_view_t operands, super_t a, super_t b) {
  enum { ROW_MIXER = 13, COLUMN_MIXER = 7 };
  census_t census = {0, 0, 0, 0};
  FOR_BITS(rest, a.columns & b.rows) {
    const unsigned inner = lowest_bit(rest), rows = operands.a.column_bits[column_of(a, inner)];
    const segment_t b_segment = operands.b.segments[segment_of(b, inner)];
    const int down = count_bits(rows), across = count_bits(b_segment.columns), k = place_of(inner);
    census.a_blocks += down;
    census.b_blocks += across;
    census.products += down * across;
    if (operands.a_needs) {
      const segment_t a_segment =
          operands.a.segments[segment_of(a, bit_of_rank(k * ROW_MIXER % STRIP * down / STRIP, rows))];
      const wide_t norm = operands.b_norms[b_segment.first_block + k * COLUMN_MIXER % STRIP * across / STRIP];
      if (norm < operands.a_needs[block_of(a_segment, inner)]) continue;
    }
    census.passing += down * across;
  }
  return census;
}

/* This bounds the memory of packed copies. Tiny blocks have an allowance, since their index is large too. */
enum { LEAST_PACKED_FILL = 4, PACKING_ALLOWANCE = 64, LARGEST_PACKED = 512 };

FUNCTION int is_worth_packing(int blocks, int elements, int room, int padded_elements) {
  return (int64)blocks * (LEAST_PACKED_FILL * elements + PACKING_ALLOWANCE) >= (int64)room * padded_elements;
}

/* Small superblocks lose more at their edges. `n` and `k` are the sizes of the packed blocks. */
FUNCTION int64 packed_flops(const bin_pair_t* args, strip_t rows, strip_t inner, strip_t columns, int n,
                            int k) {
  enum { EDGE = 16 };
  const int64 volume = (int64)(rows.count * rows.size + EDGE) * (columns.count * n + EDGE) * inner.count * k;
  const int64 flops = (int64)2 * args->parts * args->parts * volume;
  return args->halves ? flops * 5 / 8 : flops;
}

FUNCTION int cheapest_method(const bin_pair_t* args, super_t a, super_t b, strip_t rows, strip_t inner,
                             strip_t columns) {
  enum { NANOSECOND = 1000000 };
  const costs_t costs = args->costs;
  const int64 largest = larger(a.m, larger(a.n, b.n));
  if (larger(rows.kind, larger(inner.kind, columns.kind)) == OTHER_KIND) return BY_STACKS;
  if (largest <= args->largest_unpacked) return BY_DIRECT;
  if ((!costs.direct_flop && !costs.dense_flop) || largest > LARGEST_PACKED) return BY_STACKS;

  const census_t census = take_census(args->operands, a, b);
  if (!is_worth_packing(census.a_blocks, a.m * a.n, rows.count * inner.count, a.m * a.n)) return BY_STACKS;
  const int64 flops = (int64)2 * args->parts * args->parts * a.m * a.n * b.n;
  const int64 listed = (costs.entry + flops * costs.stack_flop) >> args->halves;
  const int64 tests = args->operands.a_needs ? census.products * costs.test >> args->halves : 0;
  const int64 pair = (int64)costs.dense_pair * NANOSECOND;
  const int b_room = inner.count * columns.count;
  int method = BY_STACKS;
  int64 least = tests + census.passing * listed;

  if (costs.direct_flop && !*args->is_too_wide) {
    const int n = round_up(b.n, args->direct_form.width_unit);
    const int k = args->parts == 1 ? round_up(b.m, args->direct_form.depth_unit) : b.m;
    const int64 direct = pair + packed_flops(args, rows, inner, columns, n, k) * costs.direct_flop;
    if (direct < least && is_worth_packing(census.b_blocks, b.m * b.n, b_room, k * n)) {
      method = BY_DIRECT;
      least = direct;
    }
  }

  int64 dense = pair + packed_flops(args, rows, inner, columns, b.n, b.m) * costs.dense_flop;
  if (args->subtracts) dense += tests + (census.products - census.passing) * listed;
  return costs.dense_flop && dense < least && is_worth_packing(census.b_blocks, b.m * b.n, b_room, b.m * b.n)
             ? BY_DENSE
             : method;
}

STEP(bin_pair) {
  const pair_t pair = args->pairs[thread.item];
  if (pair.key == NO_PAIR) return;
  const super_t a = args->operands.a.grid.supers[pair.a], b = args->operands.b.grid.supers[pair.b];
  const int c = find_super(args->c, a.row, b.column);
  args->pairs[thread.item].key = NO_PAIR;
  if (c < 0 || !a.m || !a.n || !b.n) return;
  const strip_t rows = args->row_strips[a.row], inner = args->inner_strips[a.column],
                columns = args->column_strips[b.column];
  const int method = cheapest_method(args, a, b, rows, inner, columns);
  const int bin =
      ((method * args->row_kinds + rows.kind) * args->column_kinds + columns.kind) * args->inner_kinds +
      inner.kind;
  args->pairs[thread.item].key = key_of(bin, c);
}

/* ---- Chunks ---- */

enum { LONGEST_CHUNK = 32 }; /* of a task; dense pairs have it, since they list little */

FUNCTION int search_pairs(GLOBAL const pair_t* pairs, int count, int64 key) {
  int found = 0;
  BISECT(found, count, pairs[middle].key < key)
  return found;
}

/* The end of the chunk that begins with `first`. */
FUNCTION int end_of_pairs(GLOBAL const pair_t* pairs, int npairs, int first, int chunk) {
  int end = first + 1;
  BISECT(end, (int)smaller((int64)first + chunk, npairs), pairs[middle].key == pairs[first].key)
  return end;
}

/* The work that begins with a pair, or after the prefix sums, with all before it. A task lists the products
 * of a segment of C with a chunk. A group is a superblock with a chunk, for the dense or the direct kernel.
 */
typedef struct {
  int64 tasks, groups;
} numbering_t;

typedef struct {
  GLOBAL const pair_t* pairs;
  GLOBAL const super_t* c_supers;
  GLOBAL numbering_t* numbering;
  int items, shapes, chunk, dense_chunk, direct_chunk;
} number_work_t;

STEP(number_work) {
  const int64 key = args->pairs[thread.item].key;
  numbering_t work = {0, 0};
  if (key != NO_PAIR) {
    const int method = upper_of(key) / args->shapes,
              place = thread.item - search_pairs(args->pairs, thread.item, key);
    const int segments = count_bits(args->c_supers[lower_of(key)].rows);
    const int chunk = method == BY_DENSE ? LONGEST_CHUNK : args->chunk;
    if (method != BY_DIRECT && place % chunk == 0) work.tasks = segments;
    if (method != BY_STACKS)
      work.groups = place % (method == BY_DENSE ? args->dense_chunk : args->direct_chunk) == 0;
  }
  args->numbering[thread.item] = work;
}

/* The pairs of one bin, as the dense and the direct kernel get them. */
typedef struct {
  int first_pair, end_pair, first_group;
} bin_range_t;

/* The first pair of a group, which is counted within its bin. */
FUNCTION int pair_of_group(GLOBAL const numbering_t* numbering, bin_range_t bin, int group) {
  int pair = bin.first_pair;
  BISECT(pair, bin.end_pair, numbering[middle + 1].groups <= bin.first_group + group)
  return pair;
}
