/* Multiplies packed superblocks on a device. A team's tile has TILE_M x TILE_N fragments. Its panels are read
 * straight into registers, one slice ahead of their use, and the teams of a group share them through the
 * cache. With TESTS, this is the direct method. */
typedef union __attribute__((aligned(2 * REAL_BYTES))) {
  REAL of[2];
  unsigned word;
} two_t;

typedef struct __attribute__((aligned(16))) {
  int of[TILE_M];
} needs_t;

typedef struct __attribute__((aligned(TILE_N % 4 ? 8 : 16))) {
  int of[TILE_N];
} norms_t;

/* A lane's part of a slice, as place_in_panel lays it out. */
typedef struct {
  two_t a[TILE_M / 2][2], b[TILE_N];
  needs_t needs;
  norms_t norms;
} slice_t;

enum { A_LANES = FRAGMENT_M * FRAGMENT_K, B_LANES = FRAGMENT_N * FRAGMENT_K, SLICE_DEPTH = 2 * FRAGMENT_K };

/* ---- Loading ---- */

enum { FRACTION_BITS = 26 }; /* enough to count along the largest superblock with no error */

/* Goes through the slices of all pairs of a tile, so that loads stay in flight from one pair to the next. */
typedef struct {
  int next_pair, slices_left;
  GLOBAL const two_t *a, *b;
  GLOBAL const needs_t* needs;
  GLOBAL const norms_t* norms;
  unsigned inner, inner_step; /* the lane's block along k, with a fraction */
} cursor_t;

FUNCTION void open_pair(const multiply_dense_t* args, const dense_tile_t* tile, int lane, cursor_t* cursor) {
  const panels_t panels =
      panels_of(args, tile, cursor->next_pair++, TILE_M * FRAGMENT_M, TILE_N * FRAGMENT_N, SLICE_DEPTH);
  cursor->slices_left = panels.slices;
  cursor->a = (GLOBAL const two_t*)panels.a + a_row(lane) * FRAGMENT_K + lane_depth(lane);
  cursor->b = (GLOBAL const two_t*)panels.b + b_column(lane) * FRAGMENT_K + lane_depth(lane);
  if (!TESTS) return;
  const unsigned fraction = CEIL_DIV(1U << FRACTION_BITS, panels.block_depth);
  cursor->needs = (GLOBAL const needs_t*)panels.needs + a_row(lane);
  cursor->norms = (GLOBAL const norms_t*)panels.norms + b_column(lane);
  cursor->inner = 2 * lane_depth(lane) * fraction;
  cursor->inner_step = SLICE_DEPTH * fraction;
}

/* On NVIDIA, waiting for one slice waits for all loads that have been issued. So those of the next must not
 * go out before this one has arrived, and only a dependence keeps the compiler to that order. */
FUNCTION unsigned zero_once_loaded(const multiply_dense_t* args, const slice_t* slice) {
  if (!NVIDIA) return 0;
  unsigned zero = args->zero;
  UNROLLED (i, TILE_M) zero &= slice->a[i / 2][i % 2].word;
  UNROLLED (j, TILE_N) zero &= slice->b[j].word;
  return TESTS ? zero & slice->needs.of[0] & slice->needs.of[TILE_M - 1] & slice->norms.of[0] : zero;
}

FUNCTION void load_slice(cursor_t* cursor, unsigned zero, slice_t* slice) {
  cursor->a += zero;
  cursor->b += zero;
  cursor->inner += zero;
  if (TESTS) {
    slice->needs = cursor->needs[(cursor->inner >> FRACTION_BITS) * FRAGMENT_M];
    slice->norms = cursor->norms[(cursor->inner >> FRACTION_BITS) * FRAGMENT_N];
    cursor->inner += cursor->inner_step;
  }
  UNROLLED (i, TILE_M) slice->a[i / 2][i % 2] = cursor->a[i * A_LANES];
  UNROLLED (j, TILE_N) slice->b[j] = cursor->b[j * B_LANES];
  cursor->a += TILE_M * A_LANES;
  cursor->b += TILE_N * B_LANES;
  cursor->slices_left--;
}

/* ---- Multiplying ---- */

/* A fragment of B lies within one column of blocks, and a lane has the same k in both operands. So a product
 * is left out by putting zeros for its numbers of A. */
FUNCTION value_t a_if_it_passes(const slice_t* slice, int i, int j, int step) {
  return !TESTS || slice->norms.of[j] >= slice->needs.of[i] ? slice->a[i / 2][step].of[i % 2] : 0;
}

FUNCTION void multiply_slice(value_t sums[TILE_M][TILE_N][SUMS], const slice_t* slice) {
  UNROLLED (j, TILE_N) {
    const two_t b = slice->b[j];
#if MATRIX_UNIT == MATRIX_MMA_16
    UNROLLED (two, TILE_M / 2) {
      const int i = 2 * two;
      mma_16x8x8(sums[i][j], sums[i + 1][j], a_if_it_passes(slice, i, j, 0),
                 a_if_it_passes(slice, i + 1, j, 0), b.of[0], a_if_it_passes(slice, i, j, 1),
                 a_if_it_passes(slice, i + 1, j, 1), b.of[1]);
    }
#else
    UNROLLED (step, 2)
      UNROLLED (i, TILE_M) multiply_fragments(sums[i][j], a_if_it_passes(slice, i, j, step), b.of[step]);
#endif
  }
}

/* Gives false after the last slice. */
FUNCTION bool multiply_and_load(const multiply_dense_t* args, const dense_tile_t* tile,
                                value_t sums[TILE_M][TILE_N][SUMS], int lane, cursor_t* cursor,
                                const slice_t slice, slice_t* next) {
  if (cursor->slices_left == 0) {
    if (cursor->next_pair == tile->end_pair) {
      multiply_slice(sums, &slice);
      return false;
    }
    open_pair(args, tile, lane, cursor);
  }
  load_slice(cursor, zero_once_loaded(args, &slice), next);
  multiply_slice(sums, &slice);
  return true;
}

FUNCTION void multiply_pairs(const multiply_dense_t* args, const dense_tile_t* tile,
                             value_t sums[TILE_M][TILE_N][SUMS], int lane) {
  cursor_t cursor = {tile->first_pair};
  slice_t even, odd;
  open_pair(args, tile, lane, &cursor);
  load_slice(&cursor, 0, &even);
  while (multiply_and_load(args, tile, sums, lane, &cursor, even, &odd) &&
         multiply_and_load(args, tile, sums, lane, &cursor, odd, &even)) {
  }
}

STEP(multiply_dense) {
  dense_tile_t tile;
  if (!find_tile(args, thread.item, &tile)) return;
  const int lane = thread.lane;
  value_t sums[TILE_M][TILE_N][SUMS];
  UNROLLED (i, TILE_M)
    UNROLLED (j, TILE_N)
      UNROLLED (s, SUMS) sums[i][j][s] = 0;
  multiply_pairs(args, &tile, sums, lane);

  in_c_t columns[TILE_N][SUMS];
  UNROLLED (j, TILE_N)
    UNROLLED (s, SUMS) columns[j][s] = column_in_c(args, &tile, j * FRAGMENT_N + sum_column(lane, s));
  uint64 not_finite = 0;
  UNROLLED (i, TILE_M) {
    const in_c_t row = row_in_c(args, &tile, i * FRAGMENT_M + a_row(lane));
    if (!row.bit) continue;
    const segment_t segment = args->c_segments[segment_of(tile.c, row.bit)];
    UNROLLED (j, TILE_N)
      UNROLLED (s, SUMS) {
        const value_t sum = sums[i][j][s];
        if (!(segment.columns & columns[j][s].bit)) continue;
        if (sum - sum == 0)
          add_atomically(number_in_c(args, &tile, segment, row, columns[j][s]), sum);
        else
          not_finite |= (uint64)1 << ((i * TILE_N + j) * SUMS + s);
      }
  }
  for (int number = 0; not_finite; number++, not_finite >>= 1) {
    const int row = number / (TILE_N * SUMS) * FRAGMENT_M + a_row(lane);
    const int column = number / SUMS % TILE_N * FRAGMENT_N + sum_column(lane, number % SUMS);
    if (not_finite & 1)
      add_atomically(find_in_c(args, &tile, row, column), sum_of_blocks(args, &tile, row, column));
  }
}
