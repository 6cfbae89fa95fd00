/* The three kinds of work, from a stream to the threads. Whatever can fail comes before the first write. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/loops.h"
#include "backend/cpu/pool.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* On success the caller must `leave`. */
static status_t enter(cpu_stream_t* stream, fenv_t* hosts) {
  pthread_mutex_lock(&stream->lock);
  if (!stream->scratch) stream->scratch = aligned_alloc(CACHE_LINE, POOL_SCRATCH_BYTES);
  if (!stream->scratch) {
    pthread_mutex_unlock(&stream->lock);
    return fail_host_memory(POOL_SCRATCH_BYTES);
  }
  pool_enter(hosts);
  return 0;
}

static void leave(cpu_stream_t* stream, const fenv_t* hosts) {
  pool_leave(hosts);
  pthread_mutex_unlock(&stream->lock);
}

static status_t multiply(void* native, const batch_t* batch) {
  cpu_stream_t* stream = native;
  fenv_t hosts;
  TRY(enter(stream, &hosts));
  batch_run(batch, stream->scratch);
  leave(stream, &hosts);
  return 0;
}

/* A list of independent blocks, in one even part for each thread. */
typedef struct {
  void (*run)(const void* work, int first, int end, void* scratch);
  const void* work;
  int size, parts;
} blocks_t;

static void run_part(void* shared, int part, void* scratch) {
  const blocks_t* blocks = shared;
  const int64_t size = blocks->size;
  blocks->run(blocks->work, (int)(size * part / blocks->parts), (int)(size * (part + 1) / blocks->parts),
              scratch);
}

static status_t run_blocks(cpu_stream_t* stream, blocks_t blocks, double flops_per_block) {
  fenv_t hosts;
  TRY(enter(stream, &hosts));
  blocks.parts = min_int(blocks.size, pool_threads_for(flops_per_block * blocks.size));
  pool_for(blocks.parts, blocks.parts, run_part, &blocks, stream->scratch);
  leave(stream, &hosts);
  return 0;
}

static void transpose_blocks(const void* shared, int first, int end, void* copy) {
  const transpose_t* work = shared;
  const size_t m = work->m, n = work->n, size = type_size(work->type);
  for (int i = first; i < end; i++) {
    char* block = (char*)work->data + work->starts[i] * size;
    memcpy(copy, block, m * n * size);
    copy_transposed(block, copy, m, m, n, size);
  }
}

static status_t transpose(void* native, const transpose_t* work) {
  enum { ELEMENT_FLOPS = 16 }; /* the arithmetic that takes as long as moving one */
  cpu_stream_t* stream = native;
  const size_t elements = (size_t)work->m * work->n, bytes = elements * type_size(work->type);
  if (bytes <= POOL_SCRATCH_BYTES)
    return run_blocks(stream, (blocks_t){.run = transpose_blocks, .work = work, .size = work->size},
                      (double)elements * ELEMENT_FLOPS);
  void* copy = malloc(bytes);
  if (!copy) return fail_host_memory(bytes);
  pthread_mutex_lock(&stream->lock);
  transpose_blocks(work, 0, work->size, copy);
  pthread_mutex_unlock(&stream->lock);
  free(copy);
  return 0;
}

static void norms_of_blocks(const void* shared, int first, int end, void* scratch) {
  (void)scratch;
  const norms_t* work = shared;
  const loops_t* widest = loops_for(true, GEMM_MOST_DIM);
  for (int i = first; i < end; i++)
    work->norms[i] =
        (float)widest->sum_of_squares(work->data + work->starts[i], max_int(work->lengths[i], 0));
}

static status_t norms(void* stream, const norms_t* work) {
  enum { ELEMENT_FLOPS = 8 }; /* the arithmetic that takes as long as reading one */
  const int typical_length = work->lengths[work->size / 2];
  return run_blocks(stream, (blocks_t){.run = norms_of_blocks, .work = work, .size = work->size},
                    (double)typical_length * ELEMENT_FLOPS);
}

const host_kernels_t cpu_kernels = {multiply, transpose, norms};
