/* What a backend tells the rest of the library about a device. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "model/types.h"

typedef enum { DIALECT_CUDA, DIALECT_HIP, DIALECT_OPENCL } dialect_t;

/* The FP64 matrix instruction, where it is faster than plain multiply-adds. */
typedef enum {
  MATRIX_NONE,
  MATRIX_MMA_8,  /* NVIDIA m8n8k4 */
  MATRIX_MMA_16, /* NVIDIA m16n8k4 as well */
  MATRIX_MFMA    /* AMD 16x16x4 */
} matrix_unit_t;

typedef struct {
  c_dbcsr_acc_device_info_t info;
  const char* backend;
  dialect_t dialect;
  matrix_unit_t matrix_unit;
  int nvidia_capability; /* that kernels are compiled for: 90 for sm_90; 0 for other vendors */
  int lanes;             /* threads that run in step */
  int max_threads;       /* per group */
  int local_bytes;       /* per group */
  char options[256];     /* for the compiler, separated by spaces; they name the full target */
  char toolchain[512];   /* versions of all that shapes a binary */
} hardware_t;

static inline status_t hardware_supports(const hardware_t* hardware, type_t type) {
  if (hardware->info.has_fp64 || !type_is_double(type)) return 0;
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s has no FP64", hardware->info.name);
}

/* Consumer cards have the instructions too, but run them no faster than their few FP64 units. */
static inline matrix_unit_t nvidia_matrix_unit(int capability) {
  return capability == 80                        ? MATRIX_MMA_8
         : capability == 90 || capability == 100 ? MATRIX_MMA_16
                                                 : MATRIX_NONE;
}
