#include "observe/verify.h"

#include "model/reference.h"
#include "observe/snapshot.h"
#include "runtime/memory.h"

#include <float.h>
#include <math.h>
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
  double *expected, *tolerance; /* for each number in the copy of C */
  double* additions;            /* at the place of each block of C */
};

#define ALLOCATE(pointer, count)                                                                             \
  TRY(((pointer) = calloc((count) + 1, sizeof *(pointer))) ? 0                                               \
                                                           : fail_host_memory((count) * sizeof *(pointer)))

static status_t fetch_indices(verification_t* job, const int* indices, size_t count) {
  if (memory_check_range(indices, count * sizeof(int)))
    return fail(DBCSR_ACC_ERROR_ARGUMENT, "the stack is too long: %s", failure_cause());
  ALLOCATE(job->indices, count);
  TRY(stream_copy(job->stream, DEVICE_TO_HOST, indices, job->indices, count * sizeof(int)));
  return stream_sync(job->stream);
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

/* Products may share a whole block of C. Nothing else that is written may overlap. */
static status_t check_apart(const snapshot_t* c, bool may_share) {
  const block_t *first = NULL, *other = NULL;
  for (const block_t *block = c->blocks + 1, *widest = c->blocks; block < c->blocks + c->nblocks; block++) {
    const bool shares = may_share && block->start == widest->start && block->length == widest->length;
    if (!shares && block->start < widest->start + widest->length) {
      const block_t* later = block->entry > widest->entry ? block : widest;
      if (!first || later->entry < first->entry) first = later, other = later == block ? widest : block;
    }
    if (block->start + block->length > widest->start + widest->length) widest = block;
  }
  REQUIRE(!first, "entry %d: its block of %s overlaps that of entry %d", first->entry, c->name, other->entry);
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
  return check_apart(snapshot, !job->transposes);
}

/* The tolerance is the worst case of any order of summation, so that no input raises a false alarm. */
static status_t predict_products(verification_t* job) {
  const type_t type = job->batch.type;
  const size_t parts = type_parts(type), size = type_size(type);
  const snapshot_t* c = &job->operands[C];
  ALLOCATE(job->expected, c->elements * parts);
  ALLOCATE(job->tolerance, c->elements * parts);
  ALLOCATE(job->additions, c->elements);
  for (size_t i = 0; i < c->elements * parts; i++) job->expected[i] = scalar_read(type, c->host, i);
  for (int i = 0; i < job->size; i++)
    if (!product_is_empty(&job->entries[i]))
      job->additions[job->places[i][C]] += (double)parts * job->entries[i].k;
  const double epsilon = type_is_double(type) ? DBL_EPSILON : FLT_EPSILON;
  const double tiny = type_is_double(type) ? DBL_MIN : FLT_MIN; /* devices may flush smaller numbers to 0 */
  for (int i = 0; i < job->size; i++) {
    product_t entry = job->entries[i];
    entry.a = entry.b = 0;
    if (product_is_empty(&entry)) continue;
    const size_t *places = job->places[i], first = places[C] * parts;
    /* The reference allows for twice the root of this count. */
    const double additions = job->additions[places[C]], count = additions * additions / 4;
    batch_t on_host = job->batch;
    on_host.a = job->operands[A].host + places[A] * size;
    on_host.b = job->operands[B].host + places[B] * size;
    reference_multiply(&on_host, &entry, count, job->expected + first, job->tolerance + first);
    for (size_t at = first; at < first + parts * entry.m * entry.n; at++)
      job->tolerance[at] +=
          (double)parts * entry.k * (epsilon * fabs(scalar_read(type, c->host, at)) + 2 * tiny);
  }
  return 0;
}

static status_t prepare_multiply(verification_t* job, batch_t work) {
  snapshot_t* operands = job->operands;
  TRY(snapshot_create(&operands[A], "A", work.a, work.type, work.size));
  TRY(snapshot_create(&operands[B], "B", work.b, work.type, work.size));
  TRY(snapshot_create(&operands[C], "C", work.c, work.type, work.size));
  if (!work.host_entries) {
    TRY(fetch_indices(job, work.device_entries, (size_t)work.stride * work.size));
    work.host_entries = job->indices;
  }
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
  TRY(fetch_indices(job, work->starts, work->size));
  for (int i = 0; i < work->size; i++) {
    job->entries[i] = (product_t){.m = work->m, .n = work->n, .k = 1, .c = job->indices[i]};
    TRY(add_block(&job->operands[C], i, job->indices[i], 0, work->m, work->n));
  }
  return take_operand(job, C);
}

static status_t compare_product(const verification_t* job, int index) {
  const product_t* entry = &job->entries[index];
  const type_t type = job->batch.type;
  const size_t parts = type_parts(type), first = job->places[index][C] * parts;
  for (size_t i = 0; i < parts * entry->m * entry->n; i++) {
    const double actual = scalar_read(type, job->result, first + i), expected = job->expected[first + i];
    /* Operands that are not finite, or an overflow, are no fault of the kernel. */
    const bool overflows = !(fabs(expected) <= (type_is_double(type) ? DBL_MAX : FLT_MAX));
    if (overflows ? !isfinite(actual) : fabs(actual - expected) <= job->tolerance[first + i]) continue;
    return fail(
        DBCSR_ACC_ERROR_KERNEL,
        "entry %d (%dx%dx%d at offsets %d, %d, %d): row %zu, column %zu of its block of C is %.17g%s, "
        "not %.17g",
        index, entry->m, entry->n, entry->k, entry->a + job->batch.base, entry->b + job->batch.base,
        entry->c + job->batch.base, i / parts % entry->m, i / parts / entry->m, actual,
        i % parts ? " (imaginary part)" : "", expected);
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

static status_t compare(const verification_t* job) {
  const snapshot_t* c = &job->operands[C];
  TRY(snapshot_copy(c, DEVICE_TO_HOST, job->result, job->stream));
  status_t status = 0;
  for (int i = 0; i < job->size && !status; i++)
    if (!product_is_empty(&job->entries[i]))
      status = (job->transposes ? compare_transpose : compare_product)(job, i);
  if (status) TRY(snapshot_copy(c, HOST_TO_DEVICE, c->host, job->stream));
  return status;
}

static void release(verification_t* job) {
  pthread_mutex_unlock(&job->stream->verify_lock);
  for (int operand = A; operand < NOPERANDS; operand++) snapshot_free(&job->operands[operand]);
  free(job->indices);
  free(job->entries);
  free(job->places);
  free(job->result);
  free(job->expected);
  free(job->tolerance);
  free(job->additions);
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
  pthread_mutex_lock(&outline.stream->verify_lock);
  const status_t status = prepare(*job, multiply, transpose);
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
  const status_t status = queued ? queued : named(compare(verification));
  release(verification);
  return status;
}
