#include "measure/resident.h"

#include "common/memory.h"
#include "measure/transfer.h"

#include <stdlib.h>

enum { DONE_BY_UNTUNED_KERNEL = 10 }; /* DBCSR's CUDA backend says so when it has just compiled one */

size_t write_device_stack(const case_t* stack, int* numbers) {
  size_t count = 0;
  for (const entry_t* entry = stack->entries; entry < stack->entries + stack->size; entry++) {
    if (stack->transposes) {
      numbers[count++] = entry->c - 1;
    } else {
      numbers[count++] = entry->a;
      numbers[count++] = entry->b;
      numbers[count++] = entry->c;
    }
  }
  return count;
}

static void* upload_stack(session_t* session, const case_t* stack) {
  int* numbers = allocate(stack->size, NOPERANDS * sizeof(int));
  const size_t count = write_device_stack(stack, numbers);
  void* buffer = upload_bytes(session, numbers, count * sizeof(int));
  free(numbers);
  return buffer;
}

static int by_shape(const void* left, const void* right) {
  const block_t *a = left, *b = right;
  return a->rows != b->rows ? a->rows - b->rows : a->columns - b->columns;
}

static void list_flipped_blocks(resident_t* resident) {
  const operand_t* b = &resident->job->operands[B];
  const int limit = resident->job->stack.shape.max_kernel_dim;
  resident->flipped = allocate(b->nblocks, sizeof(block_t));
  for (const block_t* block = b->blocks; block < b->blocks + b->nblocks; block++)
    if (block->rows <= limit && block->columns <= limit) resident->flipped[resident->nflipped++] = *block;
  if (!resident->nflipped) return;
  qsort(resident->flipped, resident->nflipped, sizeof(block_t), by_shape);
  int* starts = allocate(resident->nflipped, sizeof *starts);
  for (int i = 0; i < resident->nflipped; i++)
    starts[i] = (int)(resident->flipped[i].start / type_parts(b->type));
  resident->flipped_starts = upload_bytes(resident->session, starts, resident->nflipped * sizeof *starts);
  free(starts);
}

static void* allocate_operand(session_t* session, const operand_t* operand) {
  return session_allocate(session, operand->length * scalar_bytes(operand->type));
}

resident_t resident_create(session_t* session, const job_t* job, int nworkers) {
  resident_t resident = {.session = session, .job = job, .nworkers = nworkers};
  resident.a = allocate_operand(session, &job->operands[A]);
  resident.b = allocate_operand(session, &job->operands[B]);
  resident.workers = allocate(nworkers, sizeof(worker_t));
  resident.workers[0].stream = session->stream;
  for (int i = 0; i < nworkers; i++) {
    if (i > 0) CALL(session, c_dbcsr_acc_stream_create, &resident.workers[i].stream, "benchmark thread", -1);
    resident.workers[i].c = allocate_operand(session, &job->operands[C]);
  }
  upload_operand(session, &job->operands[A], resident.a);
  upload_operand(session, &job->operands[B], resident.b);
  resident.stack = upload_stack(session, &job->stack);
  list_flipped_blocks(&resident);
  return resident;
}

void resident_destroy(resident_t* resident) {
  session_t* session = resident->session;
  for (int i = 0; i < resident->nworkers; i++) {
    const worker_t* worker = &resident->workers[i];
    if (i > 0 && worker->stream) session->interface.c_dbcsr_acc_stream_destroy(worker->stream);
    session_free(session, worker->c);
  }
  void* const buffers[] = {resident->a, resident->b, resident->stack, resident->flipped_starts};
  for (int i = 0; i < COUNT_OF(buffers); i++) session_free(session, buffers[i]);
  free(resident->flipped);
  free(resident->workers);
}

void resident_upload_c(const resident_t* resident) {
  for (int i = 0; i < resident->nworkers; i++)
    upload_operand(resident->session, &resident->job->operands[C], resident->workers[i].c);
}

int resident_transpose_b(const resident_t* resident, double* latencies) {
  const c_dbcsr_acc_shape_t* shape = &resident->job->stack.shape;
  session_t* session = resident->session;
  int ncalls = 0;
  int first = 0;
  while (first < resident->nflipped) {
    const block_t* block = &resident->flipped[first];
    int end = first + 1;
    while (end < resident->nflipped && by_shape(block, &resident->flipped[end]) == 0) end++;
    const double start = seconds_now();
    CALL(session, libsmm_acc_transpose, resident->flipped_starts, first, end - first, resident->b,
         shape->type, block->rows, block->columns, shape->max_kernel_dim, session->stream);
    if (latencies) latencies[ncalls] = seconds_now() - start;
    ncalls++;
    first = end;
  }
  return ncalls;
}

outcome_t resident_call(const resident_t* resident, int worker, const void* device_stack, int count) {
  const interface_t* library = &resident->session->interface;
  const case_t* stack = &resident->job->stack;
  const c_dbcsr_acc_shape_t* shape = &stack->shape;
  void* stream = resident->workers[worker].stream;
  void* c = resident->workers[worker].c;
  if (stack->transposes) {
    const int code = library->libsmm_acc_transpose(device_stack, stack->untouched, count, c, shape->type,
                                                   shape->m, shape->n, shape->max_kernel_dim, stream);
    return (outcome_t){"libsmm_acc_transpose", code, false};
  }
  const int code = library->libsmm_acc_process((const int*)stack->entries, device_stack, count, shape->type,
                                               resident->a, resident->b, c, shape->m, shape->n, shape->k,
                                               shape->max_kernel_dim, !stack->mixed, stream, stream);
  return (outcome_t){"libsmm_acc_process", code == DONE_BY_UNTUNED_KERNEL ? 0 : code, .declined = code < 0};
}

void resident_note(const resident_t* resident, outcome_t outcome) {
  if (!outcome.code) return;
  result_fail(&resident->session->result, outcome.declined ? STATE_DECLINED : STATE_FAILED, "%s returned %d",
              outcome.function, outcome.code);
}
