/* The mixed kernel has tiles of several forms. Its source holds tile.h and form.h once for each, under names
 * that end in that form's TILE_M and TILE_N. */
#define FORM_NAME(name, tile_m, tile_n) name##_##tile_m##x##tile_n
#define EXPANDED_FORM_NAME(name, tile_m, tile_n) FORM_NAME(name, tile_m, tile_n)
#define IN_FORM(name) EXPANDED_FORM_NAME(name, TILE_M, TILE_N)

#define tile_t IN_FORM(tile_t)
#define chunk_t IN_FORM(chunk_t)
#define step_t IN_FORM(step_t)
#define clear_tile IN_FORM(clear_tile)
#define load_fragment IN_FORM(load_fragment)
#define load_chunk IN_FORM(load_chunk)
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
#define multiply_entry IN_FORM(multiply_entry)

typedef struct {
  int m, n, k;
  unsigned a, b, c;
  bool b_transposed;
} entry_t;

/* What a team needs to work on any of its entries. */
typedef struct {
  GLOBAL const int* entries;
  int format;  /* the ints in an entry; src/ops/tile/products.h describes each */
  int m, n, k; /* of entries that do not say */
  bool a_transposed, b_transposed;
  GLOBAL const element_t *a, *b;
  GLOBAL element_t* c;
  REAL alpha_real, alpha_imaginary;
  bool has_runs; /* else it does not pay to look for any */
  int lane;
  int end;                /* of the team's stretch of entries */
  unsigned share, shares; /* so many teams have the same stretch, and take its tiles in turn */
  LOCAL REAL* copy;
} team_t;

typedef struct __attribute__((aligned(16))) {
  unsigned dims, a, b, c;
} compact_entry_t;

FUNCTION entry_t read_entry(team_t team, int index) {
  entry_t entry;
  if (team.format == COMPACT_FORMAT) {
    const compact_entry_t compact = ((GLOBAL const compact_entry_t*)team.entries)[index];
    entry.m = compact.dims % (1U << M_BITS);
    entry.n = (compact.dims >> M_BITS) % (1U << N_BITS);
    entry.k = (compact.dims >> (M_BITS + N_BITS)) % (1U << K_BITS);
    entry.b_transposed = !(compact.dims >> (M_BITS + N_BITS + K_BITS));
    entry.a = compact.a;
    entry.b = compact.b;
    entry.c = compact.c;
    return entry;
  }
  GLOBAL const int* ints = team.entries + index * team.format;
  const bool has_dims = team.format != UNIFORM_FORMAT;
  GLOBAL const int* offsets = has_dims ? ints + 3 : ints;
  entry.m = has_dims ? ints[0] : team.m;
  entry.n = has_dims ? ints[1] : team.n;
  entry.k = has_dims ? ints[2] : team.k;
  entry.b_transposed = team.format == WIDE_FORMAT ? ints[6] : team.b_transposed;
  entry.a = offsets[0];
  entry.b = offsets[1];
  entry.c = offsets[2];
  return entry;
}
