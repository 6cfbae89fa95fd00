#include "sparse/product/cpu/masked.h"

#include "runtime/parallel.h"
#include "sparse/engine/pool.h"
#include "sparse/product/cpu/loops.h"
#include "util/numbers.h"

#include <math.h>

/* A packed superblock of A is cut into bands of rows, each of which begins with the least need that it has
 * for each inner block. One of B is cut into tiles of columns, and its blocks are padded to whole tiles. */
typedef struct {
  keys_t keys;
  double numbers[];
} packed_t;

typedef struct {
  const cpu_work_t* work;
  const dense_loops_t* loops;
  int side;         /* that is being packed */
  int64* starts[2]; /* of each superblock in `packed`, in doubles, and the end */
  double* packed[2];
  atomic_bool* is_finite;
} job_t;

static const matrix_t* operand(const job_t* job, int side) {
  return side == SIDE_A ? &job->work->panel->a : &job->work->panel->b;
}

static packed_t* packed_super(const job_t* job, int side, int number) {
  return (packed_t*)(job->packed[side] + job->starts[side][number]);
}

static int band_length(const job_t* job, int inners, int k) {
  return STRIP + inners * (k + 1) * job->loops->band_rows;
}

/* ---- Packing ---- */

static int64 packed_length(const job_t* job, int side, int number) {
  const matrix_t* matrix = operand(job, side);
  const super_t super = matrix->pattern.index.grid.supers[number];
  const int rows = count_rows(matrix, super) * super.m, columns = count_columns(matrix, super);
  return STRIP * STRIP + (side == SIDE_A
                              ? ceil_div(rows, job->loops->band_rows) * band_length(job, columns, super.n)
                              : rows * columns * ceil_div(super.n, TILE_COLUMNS) * TILE_COLUMNS);
}

static double number_at(const matrix_t* matrix, int element) {
  return type_is_double(matrix->type) ? ((const double*)matrix->values)[element]
                                      : ((const float*)matrix->values)[element];
}

/* A is multiplied by alpha on the way. */
static void pack_a(const job_t* job, super_t super, const places_t* places, double* band) {
  const matrix_t* a = operand(job, SIDE_A);
  const int height = job->loops->band_rows, rows = count_rows(a, super) * super.m;
  const int inners = count_columns(a, super), k = super.n;
  for (int top = 0; top < rows; top += height, band += band_length(job, inners, k)) {
    for (int inner = 0; inner < STRIP; inner++) band[inner] = INFINITY;
    for (int lane = 0; lane < height; lane++) {
      const int row = (top + lane) / super.m, in_block = (top + lane) % super.m;
      for (int inner = 0; inner < inners; inner++) {
        const int first = row < STRIP ? places->elements[inner][row] : -1;
        double* column = band + STRIP + inner * (k + 1) * height + lane;
        *column = first < 0 ? INFINITY : places->keys.of[inner][row];
        band[inner] = *column < band[inner] ? *column : band[inner];
        for (int l = 0; l < k; l++)
          column[(l + 1) * height] =
              first < 0 ? 0 : job->work->panel->alpha[0] * number_at(a, first + l * super.m + in_block);
      }
    }
  }
}

static void pack_b(const job_t* job, super_t super, const places_t* places, double* numbers) {
  const matrix_t* b = operand(job, SIDE_B);
  const int inners = count_rows(b, super), k = super.m, n = super.n;
  bool is_finite = true;
  for (int column = 0; column < count_columns(b, super); column++)
    for (int left = 0; left < n; left += TILE_COLUMNS)
      for (int inner = 0; inner < inners; inner++) {
        const int first = places->elements[column][inner];
        for (int l = 0; l < k; l++)
          for (int j = left; j < left + TILE_COLUMNS; j++, numbers++) {
            *numbers = first < 0 || j >= n ? 0 : number_at(b, first + j * k + l);
            is_finite &= isfinite(*numbers) != 0;
          }
      }
  if (!is_finite) *job->is_finite = false;
}

static void pack_supers(const void* shared, int first, int end) {
  const job_t* job = shared;
  const int side = job->side;
  places_t places;
  for (int number = first; number < end; number++) {
    if (job->starts[side][number] == job->starts[side][number + 1]) continue;
    const super_t super = operand(job, side)->pattern.index.grid.supers[number];
    packed_t* packed = packed_super(job, side, number);
    find_places(job->work->panel, side, super, &places);
    packed->keys = places.keys;
    (side == SIDE_A ? pack_a : pack_b)(job, super, &places, packed->numbers);
  }
}

/* Gives each superblock of a pair its place. */
static status_t plan_packing(job_t* job, int side, size_t* bytes) {
  const cpu_work_t* work = job->work;
  engine_t* engine = work->panel->engine;
  const int nsupers = operand(job, side)->pattern.nsupers;
  TRY(SCRATCH(engine, nsupers + 1, &job->starts[side]));
  int64* starts = memset(job->starts[side], 0, nsupers * sizeof(int64));
  for (const pair_t* pair = work->pairs; pair < work->pairs + work->npairs; pair++) {
    const int number = side == SIDE_A ? pair->a : pair->b;
    if (!starts[number]) starts[number] = packed_length(job, side, number);
  }
  TRY(scan_table(engine, starts, nsupers, 1));
  *bytes += starts[nsupers] * sizeof(double);
  return 0;
}

static status_t pack(job_t* job, int side) {
  enum { NUMBER_FLOPS = 50 }; /* that take as long as packing one */
  const int nsupers = operand(job, side)->pattern.nsupers;
  const int64 length = job->starts[side][nsupers];
  TRY(SCRATCH(job->work->panel->engine, length, &job->packed[side]));
  job->side = side;
  parallel_for(nsupers, (double)length * NUMBER_FLOPS, pack_supers, job);
  return 0;
}

/* ---- Multiplying ---- */

enum { PATCH_COLUMNS = 64 };

/* What is summed over all pairs of a group before it is added to C: a band's rows, and some block columns. */
typedef struct {
  _Alignas(64) double sums[PATCH_COLUMNS * MOST_BAND_ROWS];
  super_t c;
  int band, first_column, end_column;
  int width; /* of a padded block */
} patch_t;

static double* sums_of(const job_t* job, patch_t* patch, int column) {
  return patch->sums + (column - patch->first_column) * patch->width * job->loops->band_rows;
}

static void add_pair(const job_t* job, pair_t pair, patch_t* patch) {
  const matrix_t* a = operand(job, SIDE_A);
  const super_t super = a->pattern.index.grid.supers[pair.a];
  const int inners = count_columns(a, super), k = super.n;
  const double* band = packed_super(job, SIDE_A, pair.a)->numbers + patch->band * band_length(job, inners, k);
  const packed_t* b = packed_super(job, SIDE_B, pair.b);
  band_product_t product = {band, band + STRIP, .inners = inners, .k = k,
                            .tiles = patch->width / TILE_COLUMNS};
  for (int column = patch->first_column; column < patch->end_column; column++) {
    product.norms = b->keys.of[column];
    product.b = b->numbers + column * patch->width * inners * k;
    job->loops->add_band_product(&product, sums_of(job, patch, column));
  }
}

static void add_to_c(const job_t* job, patch_t* patch) {
  const matrix_t* c = job->work->c;
  const int m = patch->c.m, n = patch->c.n, height = job->loops->band_rows, top = patch->band * height;
  for (int row = top / m; row * m < top + height && row < STRIP; row++) {
    if (!(patch->c.rows >> row & 1)) continue;
    const segment_t segment = c->pattern.index.segments[segment_of(patch->c, 1U << row)];
    const int first = max_int(0, top - row * m), end = min_int(m, top + height - row * m);
    int block = element_of(segment, 1U << patch->first_column, m * n);
    for (int column = patch->first_column; column < patch->end_column; column++) {
      if (!(segment.columns >> column & 1)) continue;
      const double* sums = sums_of(job, patch, column);
      for (int j = 0; j < n; j++)
        for (int i = first; i < end; i++) {
          const double sum = sums[j * height + row * m - top + i];
          if (type_is_double(c->type))
            ((double*)c->values)[block + j * m + i] += sum;
          else
            ((float*)c->values)[block + j * m + i] += (float)sum;
        }
      block += m * n;
    }
  }
}

/* Only the products into blocks that C has count. */
static void count_pair(const job_t* job, pair_t pair, super_t c) {
  const super_t a = operand(job, SIDE_A)->pattern.index.grid.supers[pair.a];
  const unsigned* rows_of_column = job->work->c->pattern.index.column_bits + c.first_block;
  int64 products = 0, counts[STRIP];
  FOR_BITS(columns, c.columns) {
    job->loops->count_passing(&packed_super(job, SIDE_A, pair.a)->keys,
                              packed_super(job, SIDE_B, pair.b)->keys.of[__builtin_ctz(columns)],
                              count_columns(operand(job, SIDE_A), a), counts);
    FOR_BITS(rows, *rows_of_column++) products += counts[__builtin_ctz(rows)];
  }
  job->work->done->products += products;
  job->work->done->volume += products * c.m * c.n * a.n;
}

static void multiply_group(const job_t* job, int group) {
  const cpu_work_t* work = job->work;
  const pair_t *first = work->pairs + work->starts[group], *end = work->pairs + work->starts[group + 1];
  patch_t patch = {.c = super_of_group(work, group)};
  patch.width = ceil_div(patch.c.n, TILE_COLUMNS) * TILE_COLUMNS;
  const int height = job->loops->band_rows,
            bands = ceil_div(count_rows(work->c, patch.c) * patch.c.m, height);
  const int columns = count_columns(work->c, patch.c),
            step = even_piece(columns, PATCH_COLUMNS / patch.width);
  for (; patch.first_column < columns; patch.first_column += step) {
    patch.end_column = min_int(patch.first_column + step, columns);
    for (patch.band = 0; patch.band < bands; patch.band++) {
      memset(patch.sums, 0, PATCH_COLUMNS * height * sizeof(double));
      for (const pair_t* pair = first; pair < end; pair++) add_pair(job, *pair, &patch);
      add_to_c(job, &patch);
    }
  }
  for (const pair_t* pair = first; pair < end; pair++) count_pair(job, *pair, patch.c);
}

static void multiply_groups(const void* job, int first, int end) {
  for (int group = first; group < end; group++) multiply_group(job, group);
}

status_t multiply_masked(const cpu_work_t* work, bool* is_done) {
  atomic_bool is_finite = true;
  job_t job = {work, dense_loops(), .is_finite = &is_finite};
  size_t bytes = 0;
  TRY(plan_packing(&job, SIDE_A, &bytes));
  TRY(plan_packing(&job, SIDE_B, &bytes));
  const bool fits = bytes <= work->panel->portions.most_packed;
  if (fits) TRY(pack(&job, SIDE_B));
  *is_done = fits && is_finite;
  if (*is_done) {
    TRY(pack(&job, SIDE_A));
    parallel_for(work->ngroups, work->flops, multiply_groups, &job);
  }
  for (int side = SIDE_A; side <= SIDE_B; side++) {
    pool_done_with(work->panel->engine, job.packed[side]);
    pool_done_with(work->panel->engine, job.starts[side]);
  }
  return 0;
}
