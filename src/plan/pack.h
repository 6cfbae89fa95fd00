/* Packs the host's entries of a mixed stack into the records that kernels/generic.cl reads. */
#pragma once

#include "model/batch.h"

/* An entry with a larger m, n or k is wide: its record is twice as long, and says which teams share it. */
enum { NARROW_SIDE = 64, NARROW_DEPTH = 256, NARROW_BYTES = 16, WIDE_BYTES = 32 };

typedef struct {
  const void* records; /* the wide ones, then the narrow ones */
  int nnarrow, nwide, wide_teams;
} mixed_stack_t;

/* `records` needs WIDE_BYTES per entry. Checks every entry, and drops empty ones. */
status_t pack_entries(const entry_t* entries, int size, void* records, mixed_stack_t* stack);

static inline size_t packed_size(const mixed_stack_t* stack) {
  return (size_t)stack->nwide * WIDE_BYTES + (size_t)stack->nnarrow * NARROW_BYTES;
}

/* The teams that the generic kernel has use for in a product of this shape. */
int generic_teams(int m, int n, int k);
