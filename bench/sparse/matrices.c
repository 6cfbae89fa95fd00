#include "sparse/matrices.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/parallel.h"
#include "common/random.h"

#include <math.h>
#include <stdlib.h>

void csr_allocate(csr_t* csr) {
  csr->row_sizes = allocate(csr->nrows, sizeof(int));
  csr->col_sizes = allocate(csr->ncols, sizeof(int));
  csr->row_ptr = allocate(csr->nrows + 1, sizeof(int));
  csr->col_idx = allocate(csr->nblocks, sizeof(int));
  csr->offsets = allocate(csr->nblocks, sizeof(int));
  csr->data = allocate(csr->nelements, element_bytes(csr->type));
}

void csr_free(csr_t* csr) {
  free(csr->row_sizes);
  free(csr->col_sizes);
  free(csr->row_ptr);
  free(csr->col_idx);
  free(csr->offsets);
  free(csr->data);
}

typedef struct {
  const problem_t* problem;
  double occupation;
  uint64_t seed;
  csr_t csr;
} making_t;

/* Above 0, and at most 1. */
static double random_fraction(uint64_t index) { return (double)((random_bits(index) >> 11) + 1) * 0x1p-53; }

/* Jumps from block to block, so that empty places cost nothing. Without arrays, it only counts. */
static void place_blocks(making_t* making) {
  const problem_t* problem = making->problem;
  csr_t* csr = &making->csr;
  const double log_of_empty = log1p(-making->occupation);
  uint64_t state = making->seed;
  csr->nblocks = 0;
  csr->nelements = 0;
  for (int row = 0; row < problem->rows && making->occupation > 0; row++) {
    const double last = fmin((double)row + problem->band, problem->rows - 1);
    double column = fmax((double)row - problem->band, 0) - 1;
    while (true) {
      column += 1 + (making->occupation < 1 ? floor(log(random_fraction(state++)) / log_of_empty) : 0);
      if (column > last) break;
      if (csr->row_ptr) {
        csr->col_idx[csr->nblocks] = (int)column;
        csr->offsets[csr->nblocks] = (int)csr->nelements;
      }
      csr->nblocks++;
      csr->nelements +=
          (size_t)problem->sizes[row % problem->nsizes] * problem->sizes[(int)column % problem->nsizes];
      if (csr->nblocks > DBCSR_ACC_SPARSE_MAX_BLOCKS || csr->nelements > DBCSR_ACC_SPARSE_MAX_ELEMENTS)
        refuse("a matrix would have more than %d blocks or %d elements", DBCSR_ACC_SPARSE_MAX_BLOCKS,
               DBCSR_ACC_SPARSE_MAX_ELEMENTS);
    }
    if (csr->row_ptr) csr->row_ptr[row + 1] = csr->nblocks;
  }
}

static void fill_row(void* context, size_t row) {
  const making_t* making = context;
  const csr_t* csr = &making->csr;
  const size_t parts = type_parts(csr->type);
  for (int block = csr->row_ptr[row]; block < csr->row_ptr[row + 1]; block++) {
    const double magnitude = pow(10, -making->problem->decay * random_fraction(~making->seed - block));
    const size_t first = csr->offsets[block] * parts;
    const size_t end = first + parts * csr->row_sizes[row] * csr->col_sizes[csr->col_idx[block]];
    for (size_t i = first; i < end; i++) {
      const double value = magnitude * random_value(2 * making->seed + i);
      if (type_is_double(csr->type))
        ((double*)csr->data)[i] = value;
      else
        ((float*)csr->data)[i] = (float)value;
    }
  }
}

static csr_t make(const problem_t* problem, double occupation, int number) {
  making_t making = {problem,
                     occupation,
                     random_bits(number),
                     {.type = problem->type, .nrows = problem->rows, .ncols = problem->rows}};
  csr_t* csr = &making.csr;
  place_blocks(&making);
  csr_allocate(csr);
  for (int i = 0; i < problem->rows; i++)
    csr->row_sizes[i] = csr->col_sizes[i] = problem->sizes[i % problem->nsizes];
  place_blocks(&making);
  run_tasks(fill_row, &making, problem->rows, true);
  return *csr;
}

operands_t operands_make(const problem_t* problem) {
  static const double FIRST_OCCUPATION_OF_C = 0.01;
  const double of_c =
      problem->retains ? problem->occupation : fmin(problem->occupation, FIRST_OCCUPATION_OF_C);
  return (operands_t){make(problem, problem->occupation, 0), make(problem, problem->occupation, 1),
                      make(problem, of_c, 2)};
}

void operands_free(operands_t* operands) {
  csr_free(&operands->a);
  csr_free(&operands->b);
  csr_free(&operands->c);
}
