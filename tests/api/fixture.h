/* What the black-box tests share. Every function fails the case if the library refuses a call. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "harness.h"

#include <stdint.h>

typedef libsmm_acc_data_t type_t;

#define F32 dbcsr_type_real_4
#define F64 dbcsr_type_real_8
#define C32 dbcsr_type_complex_4
#define C64 dbcsr_type_complex_8

enum { NTYPES = 4, USUAL_MAX_KERNEL_DIM = 80, KIB = 1 << 10, MIB = 1 << 20 };
extern const type_t TYPES[NTYPES];

static inline bool is_double(type_t type) { return type == F64 || type == C64; }
static inline int parts_of(type_t type) { return type == C32 || type == C64 ? 2 : 1; }
static inline size_t size_of(type_t type) { return (size_t)parts_of(type) * (is_double(type) ? 8 : 4); }
const char* name_of(type_t type);

/* Scalars of an array of `type`; a complex element is two of them. */
static inline double load(type_t type, const void* array, size_t index) {
  return is_double(type) ? ((const double*)array)[index] : ((const float*)array)[index];
}
static inline void store(type_t type, void* array, size_t index, double value) {
  if (is_double(type))
    ((double*)array)[index] = value;
  else
    ((float*)array)[index] = (float)value;
}

/* Opens a case: skips it if the backend is absent, initializes the library, and expects a silent stderr. */
void start(void);
/* The last case of a program. */
void finalizes(void);
bool backend_is(const char* name);
static inline bool compiles_slowly(void) { return backend_is("opencl") && !backend_is_gpu(); }

/* The call gives a negative code and one line on stderr that holds `cause`. */
#define CHECK_REFUSED(call, cause) (capture_stderr(), check_refusal(call, cause, #call, __FILE__, __LINE__))
int check_refusal(int code, const char* cause, const char* call, const char* file, int line);

void* new_stream(void);
void* new_event(void);
void* new_zeroed(size_t count, size_t size);
/* Never 0, and not the same at any distance that is a power of two. */
static inline unsigned char pattern(size_t index) { return 1 + index % 251; }
unsigned char* new_pattern(size_t bytes);
void* new_pinned(size_t bytes);
void* new_device(size_t bytes);
/* Skips the case if the device has no room. */
void* new_device_or_skip(size_t bytes);
void* new_device_copy(const void* host, size_t bytes);
void* view_of(void* device, size_t offset);
/* Waits for `stream`, which may be NULL, and gives a copy to free. */
void* fetch(const void* device, size_t bytes, void* stream);
void free_device(void* device);

/* Queues enough work that whatever fails to wait for `stream` overtakes it. For one thread at a time. */
void keep_busy(void* stream);
/* Zeroes `device` now, and restores it on `stream` after keep_busy. Gives a buffer to free afterwards. */
void* arrive_late(void* device, size_t bytes, void* stream);

/* Runs job(0, shared), ..., job(njobs - 1, shared) on several threads, so that kernels compile together. */
void run_jobs(int njobs, void (*job)(int index, const void* shared), const void* shared);

/* The sequence depends on `seed` and on the variable TEST_SEED. */
typedef struct {
  uint64_t state;
} random_t;
random_t random_from(uint64_t seed);
static inline uint64_t random_bits(random_t* random) {
  random->state = random->state * 6364136223846793005U + 1442695040888963407U;
  const uint64_t mixed = (random->state ^ random->state >> 32) * 0x9E3779B97F4A7C15U;
  return mixed ^ mixed >> 32;
}
static inline int random_between(random_t* random, int low, int high) {
  return low + (int)((random_bits(random) >> 32) * (uint64_t)(high - low + 1) >> 32);
}
/* From 1 to `most`, with small values as common as they are among real blocks. */
int random_dimension(random_t* random, int most);
