#include "dense.h"

#include "harness.h"

#include <math.h>
#include <stdlib.h>

int random_below(uint64_t* state, int limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U; /* Knuth's generator */
  return (int)((*state >> 33) % limit);
}

sizes_t sizes_random(uint64_t* state, int count, const int* choices, int nchoices) {
  sizes_t sizes = {.count = count};
  for (int i = 0; i < count; i++) {
    sizes.sizes[i] = choices[random_below(state, nchoices)];
    sizes.starts[i + 1] = sizes.starts[i] + sizes.sizes[i];
  }
  return sizes;
}

static bool is_complex(libsmm_acc_data_t type) { return type >= dbcsr_type_complex_4; }
static bool is_double(libsmm_acc_data_t type) {
  return type == dbcsr_type_real_8 || type == dbcsr_type_complex_8;
}
static size_t count_elements(const dense_t* dense) {
  return (size_t)dense->rows.starts[dense->rows.count] * dense->columns.starts[dense->columns.count];
}

static int block_elements(const dense_t* dense, int row, int column) {
  return dense->rows.sizes[row] * dense->columns.sizes[column];
}

/* Of an element of a column-major block. */
static size_t place(const dense_t* dense, int row, int column, int element) {
  const int m = dense->rows.sizes[row];
  const size_t j = dense->columns.starts[column] + element / m;
  return dense->rows.starts[row] + element % m + j * dense->rows.starts[dense->rows.count];
}

static dense_t* dense_empty(libsmm_acc_data_t type, const sizes_t* rows, const sizes_t* columns) {
  const size_t elements = (size_t)rows->starts[rows->count] * columns->starts[columns->count];
  dense_t* dense = calloc(1, sizeof *dense + elements * sizeof(double complex));
  CHECK(dense);
  dense->type = type;
  dense->rows = *rows;
  dense->columns = *columns;
  return dense;
}

dense_t* dense_random(uint64_t* state, libsmm_acc_data_t type, const sizes_t* rows, const sizes_t* columns,
                      int percent) {
  dense_t* dense = dense_empty(type, rows, columns);
  for (int row = 0; row < rows->count; row++)
    for (int column = 0; column < columns->count; column++) {
      dense->has[row][column] = random_below(state, 100) < percent;
      const double scale = random_below(state, 2) ? 1 : 0.125;
      for (int i = 0; dense->has[row][column] && i < block_elements(dense, row, column); i++) {
        const int real = random_below(state, 5) - 2,
                  imaginary = is_complex(type) ? random_below(state, 5) - 2 : 0;
        dense->values[place(dense, row, column, i)] = scale * (real + I * imaginary);
      }
    }
  return dense;
}

/* ---- The product ---- */

static double squares(const dense_t* dense, int row, int column) {
  double sum = 0;
  for (int i = 0; i < block_elements(dense, row, column); i++) {
    const double complex value = dense->values[place(dense, row, column, i)];
    sum += creal(value * conj(value));
  }
  return sum;
}

static bool is_skipped(const dense_t* a, const dense_t* b, int row, int inner, int column,
                       double filter_eps) {
  if (filter_eps == 0) return false;
  int blocks = 0;
  for (int i = 0; i < a->columns.count; i++) blocks += a->has[row][i];
  return squares(a, row, inner) * squares(b, inner, column) < pow(filter_eps / blocks, 2);
}

static void add_product(double complex alpha, const dense_t* a, const dense_t* b, int row, int inner,
                        int column, dense_t* c, c_dbcsr_acc_sparse_report_t* report) {
  const int m = a->rows.sizes[row], n = b->columns.sizes[column], k = b->rows.sizes[inner];
  c->has[row][column] = true;
  if (!m || !n || !k) return;
  report->products++;
  report->flops += (is_complex(a->type) ? 8.0 : 2.0) * m * n * k;
  for (int j = 0; j < n; j++)
    for (int l = 0; l < k; l++) {
      const double complex factor = alpha * b->values[place(b, inner, column, l + j * k)];
      const double complex* source = a->values + place(a, row, inner, l * m);
      double complex* target = c->values + place(c, row, column, j * m);
      for (int i = 0; i < m; i++) target[i] += source[i] * factor;
    }
}

static void drop_block(dense_t* dense, int row, int column) {
  dense->has[row][column] = false;
  for (int i = 0; i < block_elements(dense, row, column); i++)
    dense->values[place(dense, row, column, i)] = 0;
}

dense_t* dense_product(double complex alpha, const dense_t* a, const dense_t* b, double complex beta,
                       const dense_t* c, c_dbcsr_acc_sparse_options_t options,
                       c_dbcsr_acc_sparse_report_t* report) {
  dense_t* result = dense_empty(a->type, &a->rows, &b->columns);
  if (beta != 0 || options.retain_sparsity) memcpy(result->has, c->has, sizeof c->has);
  for (size_t i = 0; beta != 0 && i < count_elements(c); i++) result->values[i] = beta * c->values[i];
  for (int row = 0; row < a->rows.count; row++)
    for (int column = 0; column < b->columns.count; column++) {
      if (options.retain_sparsity && !c->has[row][column]) continue;
      for (int inner = 0; alpha != 0 && inner < b->rows.count; inner++)
        if (a->has[row][inner] && b->has[inner][column] &&
            !is_skipped(a, b, row, inner, column, options.filter_eps))
          add_product(alpha, a, b, row, inner, column, result, report);
      if (!options.retain_sparsity && sqrt(squares(result, row, column)) < options.filter_eps)
        drop_block(result, row, column);
    }
  return result;
}

/* ---- Block-CSR ---- */

static void csr_allocate(csr_t* csr) {
  const size_t bytes = (csr->nelements + 1) * sizeof(double complex);
  csr->row_sizes = calloc(csr->nrows + 1, sizeof(int));
  csr->col_sizes = calloc(csr->ncols + 1, sizeof(int));
  csr->row_ptr = calloc(csr->nrows + 1, sizeof(int));
  csr->col_idx = calloc(csr->nblocks + 1, sizeof(int));
  csr->offsets = calloc(csr->nblocks + 1, sizeof(int));
  csr->data = malloc(bytes);
  CHECK(csr->row_sizes && csr->col_sizes && csr->row_ptr && csr->col_idx && csr->offsets && csr->data);
  memset(csr->data, 0xff, bytes);
}

void csr_free(csr_t* csr) {
  free(csr->row_sizes);
  free(csr->col_sizes);
  free(csr->row_ptr);
  free(csr->col_idx);
  free(csr->offsets);
  free(csr->data);
}

static void write_element(const csr_t* csr, size_t index, double complex value) {
  switch (csr->type) {
  case dbcsr_type_real_4: ((float*)csr->data)[index] = (float)creal(value); break;
  case dbcsr_type_real_8: ((double*)csr->data)[index] = creal(value); break;
  case dbcsr_type_complex_4: ((float complex*)csr->data)[index] = (float complex)value; break;
  default: ((double complex*)csr->data)[index] = value;
  }
}

static double complex read_element(const csr_t* csr, size_t index) {
  if (is_complex(csr->type))
    return is_double(csr->type) ? ((double complex*)csr->data)[index] : ((float complex*)csr->data)[index];
  return is_double(csr->type) ? ((double*)csr->data)[index] : ((float*)csr->data)[index];
}

csr_t csr_of(uint64_t* state, const dense_t* dense) {
  csr_t csr = {dense->type, random_below(state, 2), dense->rows.count, dense->columns.count,
               .nblocks = dense->rows.count * dense->columns.count};
  csr.nelements = count_elements(dense) + csr.nblocks;
  csr_allocate(&csr);
  memcpy(csr.row_sizes, dense->rows.sizes, csr.nrows * sizeof(int));
  memcpy(csr.col_sizes, dense->columns.sizes, csr.ncols * sizeof(int));
  csr.nblocks = 0;
  csr.row_ptr[0] = csr.base;
  int offset = (int)csr.nelements;
  for (int row = 0; row < csr.nrows; row++) {
    const int turn = random_below(state, csr.ncols + 1);
    for (int i = csr.ncols - 1; i >= 0; i--) {
      const int column = (i + turn) % csr.ncols, elements = block_elements(dense, row, column);
      if (!dense->has[row][column]) continue;
      offset -= elements + random_below(state, 2);
      csr.col_idx[csr.nblocks] = column + csr.base;
      csr.offsets[csr.nblocks++] = offset + csr.base;
      for (int j = 0; j < elements; j++)
        write_element(&csr, offset + j, dense->values[place(dense, row, column, j)]);
    }
    csr.row_ptr[row + 1] = csr.nblocks + csr.base;
  }
  return csr;
}

sparse_t* sparse_of(uint64_t* state, const dense_t* dense) {
  sparse_t* sparse = NULL;
  csr_t csr = csr_of(state, dense);
  CHECK_OK(c_dbcsr_acc_sparse_create(&sparse));
  CHECK_OK(c_dbcsr_acc_sparse_upload(sparse, &csr));
  csr_free(&csr);
  return sparse;
}

csr_t csr_downloaded(const sparse_t* sparse, int base) {
  csr_t csr = {.base = base};
  CHECK_OK(c_dbcsr_acc_sparse_describe(sparse, &csr));
  csr_allocate(&csr);
  CHECK_OK(c_dbcsr_acc_sparse_download(sparse, &csr));
  return csr;
}

static void check_row(const csr_t* csr, const dense_t* dense, int row, size_t* elements) {
  int block = csr->row_ptr[row] - csr->base;
  for (int column = 0; column < csr->ncols; column++) {
    if (!dense->has[row][column]) continue;
    CHECK_THAT(block < csr->row_ptr[row + 1] - csr->base && csr->col_idx[block] == column + csr->base,
               "row %d differs at column %d", row, column);
    for (int i = 0; i < block_elements(dense, row, column); i++) {
      const double complex actual = read_element(csr, csr->offsets[block] - csr->base + i);
      const double complex expected = dense->values[place(dense, row, column, i)];
      CHECK_THAT(actual == expected, "block (%d, %d) has %g%+gi for %g%+gi", row, column, creal(actual),
                 cimag(actual), creal(expected), cimag(expected));
    }
    *elements += block_elements(dense, row, column);
    block++;
  }
  CHECK_EQ(csr->row_ptr[row + 1] - csr->base, block);
}

void check_same(const sparse_t* sparse, const dense_t* dense) {
  csr_t csr = csr_downloaded(sparse, dense->rows.count % 2);
  CHECK(csr.type == dense->type && csr.nrows == dense->rows.count && csr.ncols == dense->columns.count);
  CHECK(!memcmp(csr.row_sizes, dense->rows.sizes, csr.nrows * sizeof(int)));
  CHECK(!memcmp(csr.col_sizes, dense->columns.sizes, csr.ncols * sizeof(int)));
  CHECK(csr.row_ptr[0] == csr.base && csr.row_ptr[csr.nrows] == csr.nblocks + csr.base);
  size_t elements = 0;
  for (int row = 0; row < csr.nrows; row++) check_row(&csr, dense, row, &elements);
  CHECK_EQ(csr.nelements, elements);
  csr_free(&csr);
}
