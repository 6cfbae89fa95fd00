/* In ISO C mode GCC would not fuse a multiplication with an addition. */
#if defined(__GNUC__) && !defined(__clang__)
#  pragma GCC optimize("fp-contract=fast")
#endif

#include "backend/cpu/loops.h"

#include "util/numbers.h"
#include "util/unrolled.h"

#include <string.h>

enum { MOST_VECTORS = 3, MOST_COLUMNS = 8 }; /* of C in registers */

#define INLINE static inline __attribute__((always_inline))
#define JOINED(name, real, bytes) name##_##real##_##bytes
#define EXPANDED(name, real, bytes) JOINED(name, real, bytes)
#define NAMED(name) EXPANDED(name, REAL, VECTOR_BYTES)

/* Single numbers, and then the vectors that every 64-bit CPU has. */
#define VECTOR_BYTES 0
#define REAL float
#include "backend/cpu/loops_template.h"
#define REAL double
#include "backend/cpu/loops_template.h"
#undef VECTOR_BYTES

#define VECTOR_BYTES 16
#define REAL float
#include "backend/cpu/loops_template.h"
#define REAL double
#include "backend/cpu/loops_template.h"
#undef VECTOR_BYTES

#if defined(__x86_64__)
#  define VECTOR_BYTES 32
#  define REAL float
#  include "backend/cpu/loops_template.h"
#  define REAL double
#  include "backend/cpu/loops_template.h"
#  undef VECTOR_BYTES

#  define VECTOR_BYTES 64
#  define REAL float
#  include "backend/cpu/loops_template.h"
#  define REAL double
#  include "backend/cpu/loops_template.h"
#  undef VECTOR_BYTES
#endif

const loops_t* loops_for(bool is_double, int reals) {
  const size_t bytes = reals * (is_double ? sizeof(double) : sizeof(float));
#if defined(__x86_64__)
  if (bytes >= 64 && __builtin_cpu_supports("avx512f")) return is_double ? &loops_double_64 : &loops_float_64;
  if (bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return is_double ? &loops_double_32 : &loops_float_32;
#endif
  if (bytes >= 16) return is_double ? &loops_double_16 : &loops_float_16;
  return is_double ? &loops_double_0 : &loops_float_0;
}

void copy_matrix(void* target, const void* source, size_t ld, size_t rows, size_t columns,
                 size_t element_size) {
  const size_t bytes = rows * element_size;
  for (size_t j = 0; j < columns; j++)
    memcpy((char*)target + j * bytes, (const char*)source + j * ld * element_size, bytes);
}

/* Reads `count` columns side by side, so that the writes are contiguous. */
INLINE void transpose_columns(char* restrict target, const char* restrict source, size_t ld, size_t rows,
                              size_t columns, size_t size, int count) {
  for (size_t i = 0; i < rows; i++) {
    UNROLLED (j, count) memcpy(target + (j + i * columns) * size, source + (i + j * ld) * size, size);
  }
}

INLINE void transpose(char* target, const char* source, size_t ld, size_t rows, size_t columns, size_t size) {
  size_t j = 0;
  for (; j + 8 <= columns; j += 8)
    transpose_columns(target + j * size, source + j * ld * size, ld, rows, columns, size, 8);
  for (; j + 4 <= columns; j += 4)
    transpose_columns(target + j * size, source + j * ld * size, ld, rows, columns, size, 4);
  for (; j < columns; j++)
    transpose_columns(target + j * size, source + j * ld * size, ld, rows, columns, size, 1);
}

void copy_transposed(void* target, const void* source, size_t ld, size_t rows, size_t columns,
                     size_t element_size) {
  /* A constant size turns each element's memcpy into one move. */
  switch (element_size) {
  case 4: transpose(target, source, ld, rows, columns, 4); break;
  case 8: transpose(target, source, ld, rows, columns, 8); break;
  default: transpose(target, source, ld, rows, columns, 16); break;
  }
}
