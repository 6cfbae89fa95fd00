#if defined(__GNUC__) && !defined(__clang__)
#  pragma GCC optimize("fp-contract=fast") /* which ISO C mode turns off */
#endif

#include "sparse/product/cpu/loops.h"

#include "util/numbers.h"
#include "util/unrolled.h"

enum { RUN_VECTORS = 3, MOST_RUN_COLUMNS = 8 }; /* of C in registers */

#define JOINED(name, real, bytes) name##_##real##_##bytes
#define EXPANDED(name, real, bytes) JOINED(name, real, bytes)
#define NAMED(name) EXPANDED(name, NUMBER, VECTOR_BYTES)

#define VECTOR_BYTES 16
#define TARGET
#ifdef __aarch64__
#  define RUN_COLUMNS 8
#else
#  define RUN_COLUMNS 4
#endif
#include "sparse/product/cpu/loops_template.h"

#ifdef __x86_64__
#  define VECTOR_BYTES 32
#  define TARGET __attribute__((target("avx2,fma")))
#  define RUN_COLUMNS 4
#  include "sparse/product/cpu/loops_template.h"

#  define VECTOR_BYTES 64
#  define TARGET __attribute__((target("avx512f,fma")))
#  define RUN_COLUMNS 8
#  include "sparse/product/cpu/loops_template.h"
#endif

typedef struct {
  run_function_t *run_of_floats, *run_of_doubles;
  const dense_loops_t* dense;
} loops_t;

/* Those with the widest vectors that this CPU has, and that are shorter than so many bytes. */
static loops_t loops_within(size_t bytes) {
#ifdef __x86_64__
  if (bytes > 64 && __builtin_cpu_supports("avx512f"))
    return (loops_t){add_run_float_64, add_run_double_64, &dense_double_64};
  if (bytes > 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return (loops_t){add_run_float_32, add_run_double_32, &dense_double_32};
#endif
  (void)bytes;
  return (loops_t){add_run_float_16, add_run_double_16, &dense_double_16};
}

run_function_t* run_function_for(type_t type, int m) {
  const loops_t loops = loops_within(m * type_size(type));
  return type_is_double(type) ? loops.run_of_doubles : loops.run_of_floats;
}

const dense_loops_t* dense_loops(void) { return loops_within(SIZE_MAX).dense; }
