/* The parts of the CPU backend. */
#pragma once

#include "backend/backend.h"

#include <pthread.h>

/* Work runs on the calling thread, so a stream only keeps callers from overlapping. */
typedef pthread_mutex_t cpu_stream_t;

extern const host_kernels_t cpu_kernels;

/* One block product, ready to run. */
typedef struct product block_kernel_t;
struct product {
  void (*run)(const void* a, const void* b, void* c, const block_kernel_t* product);
  void (*generated)(void); /* LIBXSMM's kernel, if it serves this product */
  int m, n, k;
  bool b_transposed;
};

void product_prepare(block_kernel_t* product, type_t type, int m, int n, int k, bool b_transposed);
/* Leaves the product alone if LIBXSMM has no kernel for it. */
void product_use_libxsmm(block_kernel_t* product, type_t type);
