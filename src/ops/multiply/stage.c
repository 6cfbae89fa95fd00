#include "ops/multiply/stage.h"

#include <string.h>

entry_format_t stage_format(const batch_t* batch, dims_t largest) {
  if (!batch->mixed) return UNIFORM_FORMAT;
  const bool fits = largest.m < 1 << M_BITS && largest.n < 1 << N_BITS && largest.k < 1 << K_BITS;
  return fits ? COMPACT_FORMAT : WIDE_FORMAT;
}

/* This loop bounds the host's time in a call, so a layout that all entries share is worked out once. */
static inline __attribute__((always_inline)) void copy_compactly(const batch_t* batch, bool all_transposed,
                                                                 int* restrict target) {
  const int* entry = batch->host_entries;
  const int size = batch->size, stride = batch->stride, limit = batch->b_transposed_up_to;
#pragma GCC unroll 4
  for (int i = 0; i < size; i++, entry += stride, target += COMPACT_FORMAT) {
    const bool transposed = all_transposed || ((limit - entry[1]) | (limit - entry[2])) >= 0;
    const int dims = compact_dims(entry[0], entry[1], entry[2], transposed);
    memcpy(target, entry + 2, COMPACT_FORMAT * sizeof(int)); /* one move for a, b and c */
    target[0] = dims;
  }
}

void stage_entries(const batch_t* batch, dims_t largest, int* target) {
  const entry_format_t format = stage_format(batch, largest);
  if (format == COMPACT_FORMAT) {
    if (batch_b_transposed(batch, largest.n, largest.k))
      copy_compactly(batch, true, target);
    else
      copy_compactly(batch, false, target);
    return;
  }
  const int* entry = batch->host_entries;
  for (int i = 0; i < batch->size; i++, entry += batch->stride, target += format) {
    if (format == UNIFORM_FORMAT) {
      memcpy(target, entry, UNIFORM_INTS * sizeof(int));
    } else {
      memcpy(target, entry, MIXED_INTS * sizeof(int));
      target[MIXED_INTS] = batch_b_transposed(batch, entry[1], entry[2]);
    }
  }
}
