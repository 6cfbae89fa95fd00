/* The kernel for each gemm_t: generated code for those in frequent use, and our own loops for the rest. */
#pragma once

#include "backend/cpu/gemm.h"

#include <stdatomic.h>

enum { GEMM_SLOT_BITS = 14, GEMM_SLOTS = 1 << GEMM_SLOT_BITS };

/* A hash table that is read without a lock: a slot's key is set last, and then stays. */
typedef struct {
  _Atomic gemm_key_t key;
  gemm_kernel_t kernel;
} gemm_slot_t;

extern __attribute__((visibility("hidden"))) gemm_slot_t gemm_slots[GEMM_SLOTS];

static inline unsigned gemm_hash(gemm_key_t key, int bits) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  return key * golden_ratio >> (64 - bits);
}

gemm_kernel_t gemm_cache_miss(gemm_key_t key, int uses);

/* Gives a kernel that the caller will run `uses` times. It cannot fail. */
static inline gemm_kernel_t gemm_kernel(gemm_t gemm, int uses) {
  const gemm_key_t key = gemm_key(gemm);
  for (unsigned at = gemm_hash(key, GEMM_SLOT_BITS);; at = (at + 1) % GEMM_SLOTS) {
    const gemm_key_t found = atomic_load_explicit(&gemm_slots[at].key, memory_order_acquire);
    if (found == key) return gemm_slots[at].kernel;
    if (!found) return gemm_cache_miss(key, uses);
  }
}

/* Frees all generated code. None may be running. */
void gemm_cache_clear(void);
