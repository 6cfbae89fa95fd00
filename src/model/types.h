/* The four element types. */
#pragma once

#include "util/status.h"

#include <stdbool.h>

typedef libsmm_acc_data_t type_t;

static inline bool type_is_complex(type_t type) {
  return type == dbcsr_type_complex_4 || type == dbcsr_type_complex_8;
}

static inline bool type_is_double(type_t type) {
  return type == dbcsr_type_real_8 || type == dbcsr_type_complex_8;
}

/* The real numbers in an element. */
static inline int type_parts(type_t type) { return type_is_complex(type) ? 2 : 1; }

static inline size_t type_size(type_t type) {
  return (size_t)(type_is_double(type) ? 8 : 4) * type_parts(type);
}

static inline double product_flops(type_t type, int m, int n, int k) {
  return (type_is_complex(type) ? 8.0 : 2.0) * m * n * k;
}

status_t type_check(type_t type);

/* "float", "double", "cfloat" or "cdouble": the spelling in files, options and kernel names. */
const char* type_name(type_t type);
/* Ignores letter case. */
status_t type_parse(const char* name, type_t* type);
