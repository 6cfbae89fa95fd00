/* A complex A of m x k is also a real one of 2m x k, and a transposed complex B a real one of k x 2n. Their
 * real product holds the four partial sums of each element of C, which an update then combines. */
#include "backend/cpu/tiled.h"

#include "backend/cpu/gemm_cache.h"
#include "backend/cpu/loops.h"
#include "backend/cpu/pool.h"
#include "util/numbers.h"

/* A panel of C is one task. It takes B in slices and A in strips of a slice, which stay in the cache. */
enum {
  PANEL_ROWS = 256,
  PANEL_REAL_COLUMNS = 240, /* no power of two, whose stride would use few sets of the cache */
  SLICE_DEPTH = GEMM_MOST_DIM,
  STRIP_BYTES = 512, /* of a column */
};

typedef struct {
  char a[STRIP_BYTES * SLICE_DEPTH];
  char b[sizeof(double) * PANEL_REAL_COLUMNS * SLICE_DEPTH];
  char c[STRIP_BYTES * PANEL_REAL_COLUMNS];
} tiles_t;

_Static_assert(sizeof(tiles_t) <= POOL_SCRATCH_BYTES, "the tiles must fit a thread's scratch");

/* A factor as it lies in memory. */
typedef struct {
  const char* data;
  int ld;
  bool transposed;
} factor_t;

typedef struct {
  const batch_t* batch;
  int m, n, k;
  factor_t a, b;
  char* c;
  int size, parts; /* the bytes and the reals of an element */
  int panel_columns, strip_rows;
} job_t;

static factor_t from(factor_t whole, size_t row, size_t column, size_t size) {
  whole.data += (whole.transposed ? column + row * whole.ld : row + column * whole.ld) * size;
  return whole;
}

/* Gives `rows` x `columns` of a factor without gaps and in the layout wanted, by a copy where it must. */
static factor_t dense(factor_t factor, int rows, int columns, bool transposed, size_t size, char* room) {
  const int stored_rows = factor.transposed ? columns : rows,
            stored_columns = factor.transposed ? rows : columns;
  const factor_t copy = {room, transposed ? columns : rows, transposed};
  if (factor.transposed != transposed)
    copy_transposed(room, factor.data, factor.ld, stored_rows, stored_columns, size);
  else if (factor.ld != stored_rows)
    copy_matrix(room, factor.data, factor.ld, stored_rows, stored_columns, size);
  else
    return factor;
  return copy;
}

static void multiply_strip(const job_t* job, dims_t dims, factor_t a, factor_t b, char* c, tiles_t* tiles) {
  enum { FLOPS_PER_USE = 100000 }; /* a large tile is worth a kernel of its own at once */
  const batch_t* batch = job->batch;
  const bool is_complex = job->parts == 2, updates = is_complex || batch_is_scaled(batch);
  const gemm_t gemm = {.m = dims.m * job->parts,
                       .n = dims.n * job->parts,
                       .k = dims.k,
                       .ldb = b.ld * job->parts,
                       .ldc = updates ? dims.m * job->parts : job->m,
                       .is_double = type_is_double(batch->type),
                       .b_transposed = b.transposed,
                       .overwrites = updates};
  const gemm_kernel_t kernel = gemm_kernel(gemm, ceil_div(2 * gemm.m * gemm.n * gemm.k, FLOPS_PER_USE));
  kernel.run(a.data, b.data, updates ? tiles->c : c, kernel.argument);
  if (!updates) return;
  const loops_t* loops = loops_for(gemm.is_double, is_complex ? gemm.m : gemm.m * gemm.n);
  update_function_t* update = is_complex ? loops->update_complex : loops->update_real;
  update(c, job->m, tiles->c, dims.m, dims.n, batch->alpha);
}

static void multiply_panel(void* shared, int panel, void* scratch) {
  const job_t* job = shared;
  tiles_t* tiles = scratch;
  const size_t size = job->size;
  const int panels_down = ceil_div(job->m, PANEL_ROWS);
  const int top = panel % panels_down * PANEL_ROWS, bottom = min_int(top + PANEL_ROWS, job->m);
  const int left = panel / panels_down * job->panel_columns;
  dims_t dims = {.n = min_int(job->panel_columns, job->n - left)};
  for (int l = 0; l < job->k; l += SLICE_DEPTH) {
    dims.k = min_int(SLICE_DEPTH, job->k - l);
    factor_t b = from(job->b, l, left, size);
    /* Real columns are read well where they lie. */
    if (b.transposed || job->parts == 2) b = dense(b, dims.k, dims.n, true, size, tiles->b);
    for (int i = top; i < bottom; i += job->strip_rows) {
      dims.m = min_int(job->strip_rows, bottom - i);
      const factor_t a = dense(from(job->a, i, l, size), dims.m, dims.k, false, size, tiles->a);
      multiply_strip(job, dims, a, b, job->c + (i + (size_t)left * job->m) * size, tiles);
    }
  }
}

void tiled_product_run(const batch_t* batch, const product_t* product, void* scratch) {
  const int m = product->m, n = product->n, k = product->k;
  const size_t size = type_size(batch->type);
  const bool a_transposed = batch->a_transposed && m > 1; /* a single row lies as its transpose does */
  job_t job = {
      .batch = batch,
      .m = m,
      .n = n,
      .k = k,
      .a = {(const char*)batch->a + product->a * size, a_transposed ? k : m, a_transposed},
      .b = {(const char*)batch->b + product->b * size, product->b_transposed ? n : k, product->b_transposed},
      .c = (char*)batch->c + product->c * size,
      .size = (int)size,
      .parts = type_parts(batch->type),
      .panel_columns = PANEL_REAL_COLUMNS / type_parts(batch->type),
      .strip_rows = STRIP_BYTES / (int)size};
  /* Vectors run down the columns of C, so a single row is better computed as its transpose. */
  if (m == 1 && product->b_transposed) {
    const factor_t row = {job.a.data, 1, true};
    job.a = (factor_t){job.b.data, n, false};
    job.b = row;
    job.m = n;
    job.n = 1;
  }
  const int panels = ceil_div(job.m, PANEL_ROWS) * ceil_div(job.n, job.panel_columns);
  if (panels == 1)
    multiply_panel(&job, 0, scratch);
  else
    pool_for(panels, pool_threads_for(product_flops(batch->type, m, n, k)), multiply_panel, &job, scratch);
}
