/* Stacks on the CPU, shared among threads where the caller has not done so. */
#include "backend/cpu/cpu.h"
#include "util/numbers.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
#  include <omp.h>
#endif

typedef void (*share_t)(const void* work, int thread, int nthreads);

/* Less work than this, in flops or their equal in time, does not pay for waking a team. */
static const double TEAM_WORK = 1e6;

static void run_shared(cpu_stream_t* stream, share_t share, const void* work, double cost) {
  static atomic_int calls_in_flight;
  pthread_mutex_lock(stream);
  /* The host may be parallel through another runtime, which only shows as a second call. */
  bool fork_team = calls_in_flight++ == 0 && cost > TEAM_WORK;
#ifdef _OPENMP
  fork_team = fork_team && omp_get_level() == 0;
  if (fork_team) {
#  pragma omp parallel
    share(work, omp_get_thread_num(), omp_get_num_threads());
  }
#else
  fork_team = false;
#endif
  if (!fork_team) share(work, 0, 1);
  calls_in_flight--;
  pthread_mutex_unlock(stream);
}

/* A C block belongs to one thread, so no update needs a lock, however the stack is ordered. Small neighbours
 * go together, since they share cache lines. */
static int owner_of(int c, int nthreads) {
  enum { NEIGHBOURHOOD = 64 };
  return (int)(((uint64_t)((uint32_t)c / NEIGHBOURHOOD * 2654435761U) * (uint64_t)nthreads) >> 32);
}

/* The hardware takes over once a block is being read. */
static void prefetch_start(const char* block, size_t bytes) {
  enum { LINE = 64, MOST = 1024 };
  for (size_t at = 0; at < bytes && at < MOST; at += LINE) __builtin_prefetch(block + at);
}

/* `entry` points to a, b and c of each product. */
static inline void run_in_turn(const batch_t* work, const block_kernel_t* product, const int* entry,
                               const int* end, size_t size) {
  const char *a = work->a, *b = work->b;
  char* c = work->c;
  for (const __auto_type run = product->run; entry < end; entry += 3)
    run(a + ((size_t)entry[0] - 1) * size, b + ((size_t)entry[1] - 1) * size,
        c + ((size_t)entry[2] - 1) * size, product);
}

static inline void run_products(const batch_t* work, const block_kernel_t* product, const int* entry,
                                int count) {
  enum { AHEAD = 2 * 3, LEAST_PREFETCHED = 800 }; /* multiply-adds; smaller products overlap by themselves */
  const size_t size = type_size(work->type), m = product->m, n = product->n, k = product->k;
  const int* end = entry + (size_t)3 * count;
  for (; m * n * k >= LEAST_PREFETCHED && end - entry > AHEAD; entry += 3) {
    const int* later = entry + AHEAD;
    prefetch_start((const char*)work->a + (later[0] - 1) * size, m * k * size);
    prefetch_start((const char*)work->b + (later[1] - 1) * size, k * n * size);
    if (later[2] != later[-1]) prefetch_start((char*)work->c + (later[2] - 1) * size, m * n * size);
    run_in_turn(work, product, entry, entry + 3, size);
  }
  /* A tiny product takes so few cycles that a constant size shows. */
  if (size == sizeof(double))
    run_in_turn(work, product, entry, end, sizeof(double));
  else
    run_in_turn(work, product, entry, end, size);
}

static void prepare_for(block_kernel_t* product, const batch_t* batch, int m, int n, int k) {
  product_prepare(product, batch->type, m, n, k, batch_b_transposed(batch, n, k));
}

static void uniform_share(const void* shared, int thread, int nthreads) {
  enum { BATCH = 256 };
  const batch_t* work = shared;
  block_kernel_t product;
  prepare_for(&product, work, work->dims.m, work->dims.n, work->dims.k);
  if (nthreads == 1) {
    run_products(work, &product, work->host_entries, work->size);
    return;
  }
  /* A mispredicted branch costs more than a tiny product, so entries are picked without one. */
  for (int first = 0; first < work->size; first += BATCH) {
    int own[3 * BATCH], count = 0;
    for (int i = first; i < min_int(first + BATCH, work->size); i++) {
      const int* entry = work->host_entries + (size_t)3 * i;
      memcpy(own + (size_t)3 * count, entry, 3 * sizeof *entry);
      count += owner_of(entry[2], nthreads) == thread;
    }
    run_products(work, &product, own, count);
  }
}

static void mixed_share(const void* shared, int thread, int nthreads) {
  const batch_t* work = shared;
  block_kernel_t product = {.m = -1};
  for (int i = 0; i < work->size; i++) {
    const product_t own = batch_product(work, i), *entry = &own;
    if (owner_of(entry->c, nthreads) != thread) continue;
    if (!product.run || entry->m != product.m || entry->n != product.n || entry->k != product.k)
      prepare_for(&product, work, entry->m, entry->n, entry->k);
    run_products(work, &product, (const int[]){entry->a + 1, entry->b + 1, entry->c + 1}, 1);
  }
}

static status_t multiply(void* stream, const batch_t* work) {
  enum { ENTRY_COST = 200 };
  const dims_t* shape = &work->dims;
  run_shared(stream, work->mixed ? mixed_share : uniform_share, work,
             work->size * (ENTRY_COST + product_flops(work->type, shape->m, shape->n, shape->k)));
  return 0;
}

typedef struct {
  const transpose_t* work;
  char* copies; /* one block for each of `most_threads` */
  int most_threads;
} transposition_t;

static inline void transpose_block(char* block, const char* copy, size_t m, size_t n, size_t size) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) memcpy(block + (j + i * n) * size, copy + (i + j * m) * size, size);
}

static void transpose_share(const void* shared, int thread, int nthreads) {
  const transposition_t* job = shared;
  const transpose_t* work = job->work;
  const size_t m = work->m, n = work->n, size = type_size(work->type);
  if (nthreads > job->most_threads) nthreads = job->most_threads;
  if (thread >= nthreads) return;
  char* copy = job->copies + thread * m * n * size;
  const int64_t first = (int64_t)work->size * thread / nthreads;
  const int64_t end = (int64_t)work->size * (thread + 1) / nthreads;
  for (int64_t i = first; i < end; i++) {
    char* block = (char*)work->data + work->starts[i] * size;
    memcpy(copy, block, m * n * size);
    /* A constant size turns each element's memcpy into one move. */
    switch (size) {
    case 4: transpose_block(block, copy, m, n, 4); break;
    case 8: transpose_block(block, copy, m, n, 8); break;
    default: transpose_block(block, copy, m, n, 16); break;
    }
  }
}

static status_t transpose(void* stream, const transpose_t* work) {
  enum { MOST_THREADS = 16, ELEMENT_COST = 16 }; /* more threads add no bandwidth */
  transposition_t job = {work, NULL, work->size < MOST_THREADS ? work->size : MOST_THREADS};
  const size_t elements = (size_t)work->m * work->n;
  const size_t bytes = job.most_threads * elements * type_size(work->type);
  if (!(job.copies = malloc(bytes))) return fail_host_memory(bytes);
  run_shared(stream, transpose_share, &job, (double)elements * work->size * ELEMENT_COST);
  free(job.copies);
  return 0;
}

static void norms_share(const void* shared, int thread, int nthreads) {
  const norms_t* work = shared;
  const int64_t end = (int64_t)work->size * (thread + 1) / nthreads;
  for (int64_t i = (int64_t)work->size * thread / nthreads; i < end; i++) {
    const double* block = work->data + work->starts[i];
    double sum = 0;
    for (int j = 0; j < work->lengths[i]; j++) sum += block[j] * block[j];
    work->norms[i] = (float)sum;
  }
}

static status_t norms(void* stream, const norms_t* work) {
  enum { BLOCK_COST = 2000 };
  run_shared(stream, norms_share, work, (double)work->size * BLOCK_COST);
  return 0;
}

const host_kernels_t cpu_kernels = {multiply, transpose, norms};
