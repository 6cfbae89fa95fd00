/* What a backend tells the rest of the library about a device. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "model/types.h"

typedef enum { DIALECT_CUDA, DIALECT_HIP, DIALECT_OPENCL } dialect_t;

typedef enum { VENDOR_OTHER, VENDOR_NVIDIA, VENDOR_AMD, VENDOR_INTEL } vendor_t;

/* The FP64 matrix instruction, where it is faster than plain multiply-adds. */
typedef enum {
  MATRIX_NONE,
  MATRIX_MMA_8,  /* NVIDIA m8n8k4 */
  MATRIX_MMA_16, /* NVIDIA m16n8k4 as well */
  MATRIX_MFMA    /* AMD 16x16x4 */
} matrix_unit_t;

/* A wave is a warp, wavefront or sub-group. Registers have 4 bytes, and are counted for one of its lanes. */
typedef struct {
  int schedulers;       /* each runs waves of its own */
  int waves;            /* most on a scheduler */
  int registers;        /* that a scheduler shares out among its waves */
  int register_granule; /* in which it does so */
  int thread_registers; /* most for one wave */
} compute_unit_t;

/* model/vendors.h fills in what the drivers do not tell. */
typedef struct {
  c_dbcsr_acc_device_info_t info;
  const char* backend;
  dialect_t dialect;
  vendor_t vendor;
  compute_unit_t unit;
  /* Instructions that both the device and its compiler have. */
  matrix_unit_t matrix_unit;
  bool has_cache_policies; /* NVIDIA's createpolicy */
  bool has_bulk_add;       /* NVIDIA's cp.reduce.async.bulk */
  bool has_early_start;    /* NVIDIA's griddepcontrol, which only CUDA's launches can use */
  bool has_amd_atomics;    /* global_atomic_add_f64 and f32 */
  int nvidia_capability;   /* that kernels are compiled for: 90 for sm_90; 0 for other vendors */
  int lanes;               /* threads that run in step */
  int max_threads;         /* per group */
  int local_bytes;         /* per group */
  char options[256];       /* for the compiler, separated by spaces; they name the full target */
  char toolchain[512];     /* versions of all that shapes a binary */
} hardware_t;

static inline status_t hardware_supports(const hardware_t* hardware, type_t type) {
  if (hardware->info.has_fp64 || !type_is_double(type)) return 0;
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s has no FP64", hardware->info.name);
}

/* The heuristics were measured on NVIDIA's tensor cores, and other GPUs get what their registers allow. */
static inline bool hardware_is_unfitted(const hardware_t* hardware) {
  return hardware->info.is_gpu && (hardware->vendor != VENDOR_NVIDIA || hardware->matrix_unit == MATRIX_NONE);
}

static inline bool hardware_has_few_registers(const hardware_t* hardware) {
  return hardware->unit.thread_registers <= 128;
}
