/* What the sparse kernel and the host that drives it share.
 *
 * The block rows of a matrix are sorted by size and cut into bands of at most 32 of one size, and so are its
 * block columns. Two bands cross in a tile, and a line is one block row of a tile. Only tiles and lines with
 * blocks are kept. Tiles lie row by row, and lines, blocks and elements follow that order without gaps. */
enum { BAND_BITS = 5, BAND = 1 << BAND_BITS, BAND_NUMBER_BITS = 26 };
/* The most important sizes of an axis are a kind each, and the others share the last. */
enum { MOST_KINDS = 16, OTHER_KIND = MOST_KINDS - 1 };
enum { SHORT_ENTRY = 3, LONG_ENTRY = 6 }; /* the ints of a uniform and of a mixed batch's entry */

typedef struct {
  int size, kind;
} band_t;

typedef struct {
  int row, column;        /* bands */
  int m, n;               /* of its blocks */
  unsigned rows, columns; /* a bit for each that has blocks */
  int first_line, first_block;
} tile_t;

typedef struct {
  int64 key;
  unsigned columns;
  int tile, first_block, first_element;
} line_t;

/* What lists hold. The next three types are views of it. */
typedef struct __attribute__((aligned(16))) {
  int64 key, payload;
} record_t;

/* Some blocks of a line. A single one that is being uploaded has its offset. */
typedef struct {
  int64 key;
  unsigned columns;
  int offset;
} piece_t;

/* Two tiles with products. The key is their bin, and below it the tile of C. */
typedef struct {
  int64 key;
  int a_tile, b_tile;
} pair_t;

/* A line of B, by its block row. */
typedef struct {
  int64 key, tile;
} row_part_t;

/* The products of one kind of m, n and k. */
typedef struct {
  int64 first_product;
  int m, n, k;
  int entry_ints;
} bin_t;

FUNCTION int64 line_key(int row_band, int column_band, int row) {
  return ((((int64)row_band << BAND_NUMBER_BITS) + column_band) << BAND_BITS) + row;
}
FUNCTION int key_row_band(int64 key) { return (int)(key >> (BAND_NUMBER_BITS + BAND_BITS)); }
FUNCTION int key_column_band(int64 key) { return (int)((key >> BAND_BITS) & ((1 << BAND_NUMBER_BITS) - 1)); }
FUNCTION int key_row(int64 key) { return (int)(key & (BAND - 1)); }
/* A block row's place on its axis. */
FUNCTION int key_slot(int64 key) { return key_row_band(key) * BAND + key_row(key); }

/* A step is done for each of a number of items, which do not depend on each other. */
#define EACH_STEP(X)                                                                                         \
  X(SUM_STRETCH, sum_stretch)                                                                                \
  X(SCAN_STRETCH, scan_stretch)                                                                              \
  X(MERGE_STRETCH, merge_stretch)                                                                            \
  X(KEEP_MARKED, keep_marked)                                                                                \
  X(JOIN_PIECES, join_pieces)                                                                                \
  X(MEASURE_LINE, measure_line)                                                                              \
  X(WRITE_LINE, write_line)                                                                                  \
  X(READ_LINE, read_line)                                                                                    \
  X(GATHER_BLOCK, gather_block)                                                                              \
  X(COPY_LINE, copy_line)                                                                                    \
  X(TRANSPOSE_LINE, transpose_line)                                                                          \
  X(SUM_SQUARES, sum_squares)                                                                                \
  X(SET_ROW_LIMIT, set_row_limit)                                                                            \
  X(NAME_ROW_PART, name_row_part)                                                                            \
  X(FIND_ROW, find_row)                                                                                      \
  X(COUNT_MEETINGS, count_meetings)                                                                          \
  X(MARK_PAIR, mark_pair)                                                                                    \
  X(COUNT_PIECES, count_pieces)                                                                              \
  X(FIND_PIECES, find_pieces)                                                                                \
  X(COUNT_TASKS, count_tasks)                                                                                \
  X(COUNT_PRODUCTS, count_products)                                                                          \
  X(DESCRIBE_BIN, describe_bin)                                                                              \
  X(LIST_PRODUCTS, list_products)

#define STEP_NAME(name, function) name,
enum { EACH_STEP(STEP_NAME) NSTEPS };

/* The arguments of all steps. Each step says which it takes; one on a single matrix reads A and writes C. */
#define EACH_BUFFER(X)                                                                                       \
  X(const void, input)                                                                                       \
  X(void, output)                                                                                            \
  X(const record_t, records)                                                                                 \
  X(int64, counts)                                                                                           \
  X(int64, positions)                                                                                        \
  X(int64, volumes)                                                                                          \
  X(const tile_t, a_tiles)                                                                                   \
  X(const line_t, a_lines)                                                                                   \
  X(const tile_t, b_tiles)                                                                                   \
  X(const line_t, b_lines)                                                                                   \
  X(const unsigned, b_columns)                                                                               \
  X(tile_t, c_tiles)                                                                                         \
  X(line_t, c_lines)                                                                                         \
  X(const band_t, row_bands)                                                                                 \
  X(const band_t, inner_bands)                                                                               \
  X(const band_t, column_bands)                                                                              \
  X(const float, a_norms)                                                                                    \
  X(const float, b_norms)                                                                                    \
  X(const float, row_limits)                                                                                 \
  X(const int, row_starts)                                                                                   \
  X(const bin_t, bins)

#define EACH_INTEGER(X)                                                                                      \
  X(int, step)                                                                                               \
  X(int, items)                                                                                              \
  X(int, lane_bits) /* so many threads, as a power of 2, share an item */                                    \
  X(int, size)                                                                                               \
  X(int, stretch)                                                                                            \
  X(int, parts) /* of an element */                                                                          \
  X(int, filters)                                                                                            \
  X(int, a_ntiles)                                                                                           \
  X(int, a_nlines)                                                                                           \
  X(int, c_nlines)                                                                                           \
  X(int, inner_kinds)                                                                                        \
  X(int, column_kinds)                                                                                       \
  X(int64, first)                                                                                            \
  X(int64, end)

#define BUFFER_FIELD(type, name) GLOBAL type* name;
#define INTEGER_FIELD(type, name) type name;
typedef struct {
  EACH_BUFFER(BUFFER_FIELD)
  EACH_INTEGER(INTEGER_FIELD)
  SCALAR real, imaginary;
} work_t;
