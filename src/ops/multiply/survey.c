#include "ops/multiply/survey.h"

#include "util/numbers.h"

#include <limits.h>

/* So many entries are a whole number of vectors, whatever their stride. */
enum { PERIOD = 8, LONGEST_STRIDE = 7 };

/* The extremes of each int of an entry. */
typedef struct {
  int least[LONGEST_STRIDE], most[LONGEST_STRIDE];
} extremes_t;

/* This loop bounds the host's time in a call. With a constant stride the compiler keeps it all in vectors. */
static inline __attribute__((always_inline)) void scan(const int* ints, int periods, int stride,
                                                       extremes_t* found) {
  int least[PERIOD * LONGEST_STRIDE], most[PERIOD * LONGEST_STRIDE];
  for (int i = 0; i < PERIOD * stride; i++) least[i] = most[i] = ints[i];
  for (int period = 0; period < periods; period++, ints += (ptrdiff_t)PERIOD * stride) {
#pragma GCC unroll 1
    for (int i = 0; i < PERIOD * stride; i++) {
      least[i] = min_int(least[i], ints[i]);
      most[i] = max_int(most[i], ints[i]);
    }
  }
  for (int i = 0; i < PERIOD * stride; i++) {
    found->least[i % stride] = min_int(found->least[i % stride], least[i]);
    found->most[i % stride] = max_int(found->most[i % stride], most[i]);
  }
}

static inline __attribute__((always_inline)) void scan_any(const int* ints, int periods, int stride,
                                                           extremes_t* found) {
  if (stride == UNIFORM_INTS)
    scan(ints, periods, UNIFORM_INTS, found);
  else if (stride == MIXED_INTS)
    scan(ints, periods, MIXED_INTS, found);
  else
    scan(ints, periods, LONGEST_STRIDE, found);
}

#ifdef __x86_64__
/* The baseline has no minimum of ints. */
__attribute__((target("avx2"))) static void scan_with_avx2(const int* ints, int periods, int stride,
                                                           extremes_t* found) {
  scan_any(ints, periods, stride, found);
}
#endif

static void scan_periods(const int* ints, int periods, int stride, extremes_t* found) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    scan_with_avx2(ints, periods, stride, found);
    return;
  }
#endif
  scan_any(ints, periods, stride, found);
}

static bool extremes_are_valid(const batch_t* batch, const extremes_t* found) {
  const int ndims = batch->mixed ? 3 : 0;
  for (int i = 0; i < ndims; i++)
    if (found->least[i] < 0 || found->most[i] > DBCSR_ACC_MAX_DIM) return false;
  for (int i = ndims; i < ndims + 3; i++)
    if (found->least[i] < batch->base) return false;
  return true;
}

status_t survey_entries(const batch_t* batch, dims_t* largest) {
  const int stride = batch->stride;
  const int used_ints = batch->mixed ? MIXED_INTS : UNIFORM_INTS;
  extremes_t found;
  for (int i = 0; i < LONGEST_STRIDE; i++) {
    found.least[i] = INT_MAX;
    found.most[i] = INT_MIN;
  }
  /* The last entry may end before its stride does. */
  const bool is_usual_stride = stride == UNIFORM_INTS || stride == MIXED_INTS || stride == LONGEST_STRIDE;
  const int periods = is_usual_stride ? (batch->size - 1) / PERIOD : 0;
  if (periods > 0) scan_periods(batch->host_entries, periods, stride, &found);
  for (int index = periods * PERIOD; index < batch->size; index++) {
    const int* entry = batch->host_entries + (size_t)index * stride;
    for (int i = 0; i < used_ints; i++) {
      found.least[i] = min_int(found.least[i], entry[i]);
      found.most[i] = max_int(found.most[i], entry[i]);
    }
  }
  if (!extremes_are_valid(batch, &found))
    for (int index = 0; index < batch->size; index++) TRY(batch_check_entry(batch, index));
  *largest = batch->mixed ? (dims_t){found.most[0], found.most[1], found.most[2]} : batch->dims;
  return 0;
}
