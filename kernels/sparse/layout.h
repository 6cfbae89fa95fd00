/* How a sparse matrix lies in memory, and what a step is. The host compiles all of this folder's headers too.
 *
 * The block rows are sorted by size and cut into strips of at most 32 of one size, and so are the block
 * columns. A row strip and a column strip cross in a superblock, and a segment is one block row of a
 * superblock. So one word has a bit for each block of a segment. Only superblocks and segments with blocks
 * are stored. Superblocks lie row by row, and segments, blocks and elements follow that order without gaps.
 */
enum { STRIP = 32 };
/* The most important sizes of an axis are a kind each, and the others share the last. */
enum { MOST_KINDS = 16, OTHER_KIND = MOST_KINDS - 1 };

typedef struct {
  int size, kind;
  int count;    /* of its block rows, whose indices ascend */
  unsigned odd; /* a bit for each with an odd index */
  int part;     /* the caller's, which they share */
} strip_t;

/* The block rows, or block columns. The slot of one is STRIP times its strip, plus its place in that. */
typedef struct {
  GLOBAL const strip_t* strips;
  GLOBAL const int* slots;   /* by index */
  GLOBAL const int* indices; /* by slot */
} axis_view_t;

typedef struct __attribute__((aligned(16))) {
  int row, column;        /* strips */
  int m, n;               /* of its blocks */
  unsigned rows, columns; /* a bit for each that has blocks */
  int first_segment, first_block;
} super_t;

typedef struct __attribute__((aligned(16))) {
  unsigned columns;
  int first_block, first_element;
  int super;
} segment_t;

/* Superblocks in CSR form. */
typedef struct {
  GLOBAL super_t* supers;
  GLOBAL int* row_starts; /* the first superblock of each row strip, and the end */
} grid_t;

typedef struct {
  grid_t grid;
  GLOBAL segment_t* segments;
  GLOBAL unsigned* column_bits; /* the rows of each column of a superblock: see column_of */
} index_t;

/* The elements of an axis within a caller's limits. */
typedef struct {
  int first, last;      /* the indices of the outermost block rows */
  int skipped, reached; /* the elements that are left out of the first, and taken of the last */
} bounds_t;

/* A REAL, in a form that has the same size whatever that is. */
typedef union {
  int64 room;
  REAL value;
} scalar_t;

/* ---- Steps ----
 *
 * A step is done for each of a number of items, in any order, and always gives the same bytes. It has no
 * barriers, so the CPU runs it as a plain loop. Its arguments are a struct named after it, in which the
 * pointers come first, then `items`, and then other numbers. */
typedef struct {
  int item;
  int lane, lanes; /* the threads that share the item, a power of 2 */
} thread_t;

#define STEP(name) FUNCTION void name(const name##_t* args, const thread_t thread)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `index` */
#define FOR_LANES(index, count) for (int index = thread.lane; index < (count); index += thread.lanes)

/* ---- Bits and searches ---- */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `rest` */
#define FOR_BITS(rest, bits) for (unsigned rest = (bits); rest; rest &= rest - 1)

FUNCTION unsigned lowest_bit(unsigned bits) { return bits & (0U - bits); }
/* How many of `bits` lie below `bit`. */
FUNCTION int rank_of(unsigned bit, unsigned bits) { return count_bits(bits & (bit - 1)); }
FUNCTION int place_of(unsigned bit) { return count_bits(bit - 1); }
FUNCTION unsigned bit_of_slot(int slot) { return 1U << (slot & (STRIP - 1)); }
FUNCTION int64 smaller(int64 a, int64 b) { return a < b ? a : b; }
FUNCTION int64 larger(int64 a, int64 b) { return a > b ? a : b; }
FUNCTION int divide_up(int number, int unit) { return (number + unit - 1) / unit; }
FUNCTION int round_up(int number, int unit) { return divide_up(number, unit) * unit; }

/* The bit that has `rank` of `bits` below it. */
FUNCTION unsigned bit_of_rank(int rank, unsigned bits) {
  unsigned bit = 1;
  for (int shift = STRIP / 2; shift > 0; shift /= 2)
    if (rank_of(bit << shift, bits) <= rank) bit <<= shift;
  return bit;
}

/* Raises `low` to the first `middle` below `end` for which `is_before` does not hold, or to `end`. */
#define BISECT(low, end, is_before)                                                                          \
  for (int high = (end); (low) < high;) {                                                                    \
    const int middle = (low) + (high - (low)) / 2;                                                           \
    if (is_before)                                                                                           \
      (low) = middle + 1;                                                                                    \
    else                                                                                                     \
      high = middle;                                                                                         \
  }

/* ---- Finding things in a matrix ---- */

/* -1 if there is none. */
FUNCTION int find_super(grid_t grid, int row, int column) {
  const int end = grid.row_starts[row + 1];
  int found = grid.row_starts[row];
  BISECT(found, end, grid.supers[middle].column < column)
  return found < end && grid.supers[found].column == column ? found : -1;
}

/* The superblock has these: `row` and `column` are bits. */
FUNCTION int segment_of(super_t super, unsigned row) {
  return super.first_segment + rank_of(row, super.rows);
}
/* One with no columns if the superblock lacks the row. */
FUNCTION segment_t segment_if_there(GLOBAL const segment_t* segments, super_t super, unsigned row) {
  const segment_t none = {0, 0, 0, 0};
  return super.rows & row ? segments[segment_of(super, row)] : none;
}
FUNCTION int block_of(segment_t segment, unsigned column) {
  return segment.first_block + rank_of(column, segment.columns);
}
FUNCTION int element_of(segment_t segment, unsigned column, int block_elements) {
  return segment.first_element + rank_of(column, segment.columns) * block_elements;
}
/* A superblock has no more columns than blocks, so an array by blocks has room for something on each. */
FUNCTION int column_of(super_t super, unsigned column) {
  return super.first_block + rank_of(column, super.columns);
}

FUNCTION unsigned row_of_segment(super_t super, int segment) {
  return bit_of_rank(segment - super.first_segment, super.rows);
}

FUNCTION int index_at(axis_view_t axis, int strip, unsigned bit) {
  return axis.indices[strip * STRIP + place_of(bit)];
}

/* Of the positions (i, j) and (j, i), a matrix with a symmetry stores and computes one. DBCSR chooses the
 * same, like the black squares of a chessboard, which gives each row half of its blocks. */
FUNCTION int is_stored(int row, int column) { return ((row + column) & 1) != (column >= row); }

/* The same for all columns of a strip. */
FUNCTION unsigned stored_columns(int row, axis_view_t columns, int strip) {
  int left = 0; /* of the diagonal */
  BISECT(left, columns.strips[strip].count, columns.indices[strip * STRIP + middle] < row)
  const unsigned upper = left < STRIP ? ~0U << left : 0, odd = columns.strips[strip].odd;
  return upper ^ (row & 1 ? ~odd : odd);
}
