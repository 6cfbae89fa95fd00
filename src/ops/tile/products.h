/* What the multiplying kernels take: a batch whose entries lie on the device. */
#pragma once

#include "jit/family.h"

/* Each is also the number of ints in an entry. */
typedef enum {
  UNIFORM_FORMAT = UNIFORM_INTS, /* a, b, c */
  COMPACT_FORMAT = 4,            /* the word below, a, b, c */
  MIXED_FORMAT = MIXED_INTS,     /* m, n, k, a, b, c */
  WIDE_FORMAT = 7                /* the same, and whether B is transposed */
} entry_format_t;

/* A compact entry's first word holds, from the lowest bit up: m, n, k, and 1 unless B is transposed. */
enum { M_BITS = 11, N_BITS = 10, K_BITS = 10 };

static inline int compact_dims(unsigned m, unsigned n, unsigned k, bool b_transposed) {
  const unsigned is_plain = !b_transposed;
  return (int)(m | n << M_BITS | k << (M_BITS + N_BITS) | is_plain << (M_BITS + N_BITS + K_BITS));
}

static inline int format_c_index(entry_format_t format) {
  return format == WIDE_FORMAT ? MIXED_FORMAT - 1 : (int)format - 1;
}

typedef struct {
  const batch_t* batch; /* gives the type, alpha, the operands, the base and the layout of A */
  const int* entries;
  entry_format_t format;
  int size;
  dims_t dims;            /* of a uniform batch; else what no entry is expected to exceed */
  bool b_transposed;      /* for entries that do not say */
  double mean_block;      /* elements of C in an entry, roughly */
  bool has_runs;          /* entries of one block of C may well follow each other */
  const int* bucket_ends; /* for a reproducible kernel, from the regrouping */
  int units;              /* compute units to spread the work over */
} products_t;

/* The variants of a multiplying kernel. The last two are arguments of some kernels, and so no variants there.
 */
enum { REPRODUCIBLE = 1, A_TRANSPOSED = 2, B_TRANSPOSED = 4, SCALED = 8 };

static inline int variant_for(const batch_t* batch, bool reproducible) {
  return (reproducible ? REPRODUCIBLE : 0) | (batch->a_transposed ? A_TRANSPOSED : 0);
}

/* A kernel counts elements from 0, so a buffer begins `base` elements early. */
static inline argument_t operand_argument(const batch_t* batch, const void* buffer) {
  return buffer_argument(buffer, -(int64_t)(batch->base * type_size(batch->type)));
}
