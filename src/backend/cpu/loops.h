/* The arithmetic of the CPU backend in portable C, for each real type and width of vector. */
#pragma once

#include "backend/cpu/gemm.h"

#include <stddef.h>

/* C += alpha T for a tile of m x n elements of C. */
typedef void update_function_t(void* c, size_t ldc, const void* tile, size_t m, size_t n,
                               const double alpha[2]);

typedef struct {
  gemm_function_t* gemm; /* its argument is a gemm_key_t whose m fills a vector */
  update_function_t* update_real;
  /* The tile has two complex columns for each of C: A times the real, and times the imaginary parts of B. */
  update_function_t* update_complex;
  double (*sum_of_squares)(const void* reals, size_t count);
} loops_t;

/* The loops with the widest vectors that this CPU has and that `reals` numbers fill. */
const loops_t* loops_for(bool is_double, int reals);

/* Copies a matrix of `rows` x `columns` elements to a dense one, or to its dense transpose. */
void copy_matrix(void* target, const void* source, size_t ld, size_t rows, size_t columns,
                 size_t element_size);
void copy_transposed(void* target, const void* source, size_t ld, size_t rows, size_t columns,
                     size_t element_size);
