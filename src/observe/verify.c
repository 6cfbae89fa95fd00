#include "observe/verify.h"

#include "model/reference.h"
#include "observe/entries.h"
#include "observe/prediction.h"
#include "observe/snapshot.h"
#include "runtime/memory.h"
#include "util/numbers.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, NOPERANDS };

/* A transposition has only C, and entries whose k is 1. */
struct verification {
  stream_t* stream;
  batch_t batch;
  bool transposes;
  int size;
  int* indices; /* the device's stack */
  product_t* entries;
  size_t (*places)[NOPERANDS];
  snapshot_t operands[NOPERANDS];
  char* result;
  placed_product_t* placed;
  prediction_t prediction;
};

/* The work of one stream is verified a call at a time. The locks go by the backend's handle, since several
 * borrowed streams may stand for the same one. */
enum { NLOCKS = 251 };
static pthread_mutex_t locks[NLOCKS]; /* all zeros is PTHREAD_MUTEX_INITIALIZER on Linux */

void verify_forget_other_threads(void) { memset(locks, 0, sizeof locks); }

static pthread_mutex_t* lock_of(const stream_t* stream) {
  return &locks[hash_bytes((const void*)&stream->native, sizeof stream->native) % NLOCKS];
}

/* `base` is the offset of the buffer's first element. */
static status_t add_block(snapshot_t* operand, int entry, int offset, int base, int rows, int columns) {
  REQUIRE(offset >= base, "entry %d: the offset into %s is %d, below %d", entry, operand->name, offset, base);
  const block_t block = {.start = offset - base, .length = (size_t)rows * columns, .entry = entry};
  const size_t bytes = memory_extent(operand->device);
  REQUIRE(bytes == 0 || block.start + block.length <= bytes / operand->element_size,
          "entry %d: the %dx%d block at offset %d runs past the end of %s, which has %zu elements", entry,
          rows, columns, offset, operand->name, bytes / operand->element_size);
  operand->blocks[operand->nblocks++] = block;
  return 0;
}

static status_t check_apart(const snapshot_t* data) {
  int first = -1, other = -1;
  const block_t* furthest = data->blocks;
  for (const block_t* block = data->blocks + 1; block < data->blocks + data->nblocks; block++) {
    const size_t end = furthest->start + furthest->length;
    const int later = max_int(block->entry, furthest->entry);
    if (block->start < end && (first < 0 || later < first)) {
      first = later;
      other = min_int(block->entry, furthest->entry);
    }
    if (block->start + block->length > end) furthest = block;
  }
  REQUIRE(first < 0, "entry %d: its block of %s overlaps that of entry %d", first, data->name, other);
  return 0;
}

static status_t take_operand(verification_t* job, int operand) {
  enum { GAP = 512 }; /* a device copies this many elements in less time than it takes to start */
  snapshot_t* snapshot = &job->operands[operand];
  /* Other streams may be writing between the blocks of C, and those are copied back after a failure. */
  TRY(snapshot_take(snapshot, operand == C || job->stream->device->is_host ? 0 : GAP, job->stream));
  for (const block_t* block = snapshot->blocks; block < snapshot->blocks + snapshot->nblocks; block++)
    job->places[block->entry][operand] = block->place;
  if (operand != C) return 0;
  ALLOCATE(job->result, snapshot->elements * snapshot->element_size);
  return job->transposes ? check_apart(snapshot) : 0;
}

static status_t predict_products(verification_t* job) {
  const snapshot_t* operands = job->operands;
  const size_t size = type_size(job->batch.type);
  ALLOCATE(job->placed, (size_t)job->size);
  for (int i = 0; i < job->size; i++) {
    placed_product_t* placed = &job->placed[i];
    placed->product = job->entries[i];
    placed->product.a = placed->product.b = 0;
    placed->a = operands[A].host + job->places[i][A] * size;
    placed->b = operands[B].host + job->places[i][B] * size;
    placed->c = job->places[i][C];
  }
  prediction_t* prediction = &job->prediction;
  prediction->batch = &job->batch;
  prediction->products = job->placed;
  prediction->c = operands[C].host;
  prediction->elements = operands[C].elements;
  return prediction_make(prediction);
}

static status_t prepare_multiply(verification_t* job, batch_t work) {
  snapshot_t* operands = job->operands;
  TRY(snapshot_create(&operands[A], "A", work.a, work.type, work.size));
  TRY(snapshot_create(&operands[B], "B", work.b, work.type, work.size));
  TRY(snapshot_create(&operands[C], "C", work.c, work.type, work.size));
  if (!work.host_entries) TRY(entries_copy(job->stream, &work, &job->indices));
  for (int i = 0; i < work.size; i++) {
    TRY(batch_check_entry(&work, i));
    const product_t entry = job->entries[i] = batch_product(&work, i);
    if (product_is_empty(&entry)) continue;
    TRY(add_block(&operands[A], i, entry.a + work.base, work.base, entry.m, entry.k));
    TRY(add_block(&operands[B], i, entry.b + work.base, work.base, entry.k, entry.n));
    TRY(add_block(&operands[C], i, entry.c + work.base, work.base, entry.m, entry.n));
  }
  for (int operand = A; operand < NOPERANDS; operand++) TRY(take_operand(job, operand));
  return predict_products(job);
}

static status_t prepare_transpose(verification_t* job, const transpose_t* work) {
  TRY(snapshot_create(&job->operands[C], "the data", work->data, work->type, work->size));
  TRY(ints_fetch(job->stream, work->starts, work->size, &job->indices));
  for (int i = 0; i < work->size; i++) {
    job->entries[i] = (product_t){.m = work->m, .n = work->n, .k = 1, .c = job->indices[i]};
    TRY(add_block(&job->operands[C], i, job->indices[i], 0, work->m, work->n));
  }
  return take_operand(job, C);
}

static status_t compare_product(verification_t* job, int index) {
  const product_t* entry = &job->entries[index];
  const type_t type = job->batch.type;
  const size_t parts = type_parts(type), first = job->places[index][C] * parts;
  for (size_t i = 0; i < parts * entry->m * entry->n; i++) {
    const double actual = scalar_read(type, job->result, first + i);
    bool possible = false;
    TRY(prediction_allows(&job->prediction, first + i, actual, &possible));
    if (possible) continue;
    return fail(
        DBCSR_ACC_ERROR_KERNEL,
        "entry %d (%dx%dx%d at offsets %d, %d, %d): row %zu, column %zu of its block of C is %.17g%s, "
        "not %.17g",
        index, entry->m, entry->n, entry->k, entry->a + job->batch.base, entry->b + job->batch.base,
        entry->c + job->batch.base, i / parts % entry->m, i / parts / entry->m, actual,
        i % parts ? " (imaginary part)" : "", job->prediction.expected[first + i]);
  }
  return 0;
}

static status_t compare_transpose(const verification_t* job, int index) {
  const product_t* entry = &job->entries[index];
  const size_t m = entry->m, n = entry->n, size = type_size(job->batch.type), first = job->places[index][C];
  for (size_t j = 0; j < n; j++)
    for (size_t i = 0; i < m; i++)
      if (memcmp(job->result + (first + j + i * n) * size, job->operands[C].host + (first + i + j * m) * size,
                 size) != 0)
        return fail(DBCSR_ACC_ERROR_KERNEL,
                    "entry %d (%zux%zu at offset %d): row %zu, column %zu was not transposed", index, m, n,
                    entry->c, i, j);
  return 0;
}

static status_t compare(verification_t* job) {
  const snapshot_t* c = &job->operands[C];
  TRY(snapshot_copy(c, DEVICE_TO_HOST, job->result, job->stream));
  status_t status = 0;
  for (int i = 0; i < job->size && !status; i++)
    if (!product_is_empty(&job->entries[i]))
      status = job->transposes ? compare_transpose(job, i) : compare_product(job, i);
  if (status) TRY(snapshot_copy(c, HOST_TO_DEVICE, c->host, job->stream));
  return status;
}

static void release(verification_t* job) {
  pthread_mutex_unlock(lock_of(job->stream));
  for (int operand = A; operand < NOPERANDS; operand++) snapshot_free(&job->operands[operand]);
  free(job->indices);
  free(job->entries);
  free(job->places);
  free(job->result);
  free(job->placed);
  prediction_free(&job->prediction);
  free(job);
}

static status_t named(status_t status) {
  return status ? fail(status, "DBCSR_ACC_CHECK: %s", failure_cause()) : 0;
}

static status_t prepare(verification_t* job, const batch_t* multiply, const transpose_t* transpose) {
  ALLOCATE(job->entries, (size_t)job->size);
  ALLOCATE(job->places, (size_t)job->size);
  return multiply ? prepare_multiply(job, *multiply) : prepare_transpose(job, transpose);
}

static status_t begin(verification_t outline, const batch_t* multiply, const transpose_t* transpose,
                      verification_t** job) {
  if (!(*job = malloc(sizeof outline))) return named(fail_host_memory(sizeof outline));
  **job = outline;
  pthread_mutex_lock(lock_of(outline.stream));
  fenv_t hosts;
  feholdexcept(&hosts);
  fesetenv(FE_DFL_ENV);
  const status_t status = prepare(*job, multiply, transpose);
  fesetenv(&hosts);
  if (status) release(*job);
  return named(status);
}

status_t verify_multiply(stream_t* stack_stream, stream_t* stream, const batch_t* work,
                         verification_t** verification) {
  TRY(stream_sync(stack_stream));
  return begin((verification_t){.stream = stream, .batch = *work, .size = work->size}, work, NULL,
               verification);
}

status_t verify_transpose(stream_t* stream, const transpose_t* work, verification_t** verification) {
  return begin(
      (verification_t){.stream = stream, .batch.type = work->type, .transposes = true, .size = work->size},
      NULL, work, verification);
}

status_t verify_result(verification_t* verification, status_t queued) {
  fenv_t hosts;
  fegetenv(&hosts);
  fesetenv(FE_DFL_ENV);
  const status_t status = queued ? queued : named(compare(verification));
  fesetenv(&hosts);
  release(verification);
  return status;
}
