/* The mixed kernel has tiles of several forms. Its source holds tile.h and form.h once for each, under names
 * that end in that form's TILE_M and TILE_N. */
#define FORM_NAME(name, tile_m, tile_n) name##_##tile_m##x##tile_n
#define EXPANDED_FORM_NAME(name, tile_m, tile_n) FORM_NAME(name, tile_m, tile_n)
#define IN_FORM(name) EXPANDED_FORM_NAME(name, TILE_M, TILE_N)

#define tile_t IN_FORM(tile_t)
#define chunk_t IN_FORM(chunk_t)
#define step_t IN_FORM(step_t)
#define clear_tile IN_FORM(clear_tile)
#define step_of IN_FORM(step_of)
#define sums_are_transposed IN_FORM(sums_are_transposed)
#define takes_16_rows IN_FORM(takes_16_rows)
#define multiply_steps IN_FORM(multiply_steps)
#define multiply_chunk IN_FORM(multiply_chunk)
#define scale_tile IN_FORM(scale_tile)
#define place_of_sum IN_FORM(place_of_sum)
#define update_directly IN_FORM(update_directly)
#define copy_sums IN_FORM(copy_sums)
#define update_by_columns IN_FORM(update_by_columns)
#define add_product IN_FORM(add_product)

/* An entry, whichever format it came in. */
typedef struct __attribute__((aligned(16))) {
  unsigned a, b, c;
  int m, n, k;
  int b_transposed;
  int tile; /* the TILE_NUMBER that suits it; 0 if there is nothing to do */
} entry_t;

#define TILE_NUMBER(tile_m, tile_n) (16 * (tile_m) + (tile_n))

typedef struct {
  GLOBAL const int* ints;
  int format;                /* src/ops/tile/products.h describes each */
  int m, n, k, b_transposed; /* for entries that do not say */
  /* The group's entries, from number `first` on. A REPRODUCIBLE kernel's have no bound, and so no copy. */
  LOCAL const entry_t* copy;
  int first;
} entries_t;

typedef struct __attribute__((aligned(16))) {
  unsigned dims, a, b, c;
} compact_entry_t;

FUNCTION int tile_for(int m, int n) {
  if (m <= 0 || n <= 0) return 0;
#define RETURN_IF_SUITED(tile_m, tile_n, most_m, most_n)                                                     \
  if (m <= (most_m) && n <= (most_n)) return TILE_NUMBER(tile_m, tile_n);
  EACH_FORM(RETURN_IF_SUITED)
  return 0;
}

FUNCTION entry_t read_entry(entries_t entries, int index) {
  entry_t entry;
  if (entries.format == COMPACT_FORMAT) {
    const compact_entry_t compact = ((GLOBAL const compact_entry_t*)entries.ints)[index];
    entry.m = compact.dims % (1U << M_BITS);
    entry.n = (compact.dims >> M_BITS) % (1U << N_BITS);
    entry.k = (compact.dims >> (M_BITS + N_BITS)) % (1U << K_BITS);
    entry.b_transposed = !(compact.dims >> (M_BITS + N_BITS + K_BITS));
    entry.a = compact.a;
    entry.b = compact.b;
    entry.c = compact.c;
  } else {
    GLOBAL const int* ints = entries.ints + index * entries.format;
    const bool has_dims = entries.format != UNIFORM_FORMAT;
    GLOBAL const int* offsets = has_dims ? ints + 3 : ints;
    entry.m = has_dims ? ints[0] : entries.m;
    entry.n = has_dims ? ints[1] : entries.n;
    entry.k = has_dims ? ints[2] : entries.k;
    entry.b_transposed = entries.format == WIDE_FORMAT ? ints[6] : entries.b_transposed;
    entry.a = offsets[0];
    entry.b = offsets[1];
    entry.c = offsets[2];
  }
  entry.tile = tile_for(entry.m, entry.n);
  return entry;
}

FUNCTION entry_t entry_at(entries_t entries, int index) {
  if (REPRODUCIBLE) return read_entry(entries, index);
  return entries.copy[index - entries.first];
}

/* What a team needs to work on any of its entries. */
typedef struct {
  entries_t entries;
  int end; /* of the team's stretch of them */
  GLOBAL const element_t *a, *b;
  GLOBAL element_t* c;
  REAL alpha_real, alpha_imaginary;
  int lane;
  LOCAL REAL* copy;
} team_t;

/* A team's piece of a product: the tile at `row` and `column`, over a range along k. */
typedef struct {
  int row, column;
  int first_depth, end_depth; /* an entry may end sooner */
} piece_t;

/* A lane's way along k through one row of A, or one column of B. */
typedef struct {
  GLOBAL const char* start;
  unsigned stride; /* in bytes */
} line_t;

/* A row past the edge only feeds sums that are never stored, so the last row does as well as zeros. */
FUNCTION line_t line_of(GLOBAL const element_t* buffer, unsigned block, bool rows_adjacent, int rows,
                        int depth, int row) {
  const unsigned start = block + MIN(row, rows - 1) * (rows_adjacent ? 1 : depth);
  const line_t line = {(GLOBAL const char*)(buffer + start),
                       (unsigned)sizeof(element_t) * (rows_adjacent ? rows : 1)};
  return line;
}

/* Nothing outside a block is read: its neighbour may hold NaN. */
FUNCTION element_t load_from_line(line_t line, unsigned depth, unsigned end) {
  GLOBAL const char* address = line.start + (uint64)line.stride * depth;
  element_t element = {{0}};
  if (depth < end) element = *(GLOBAL const element_t*)address;
  return element;
}
