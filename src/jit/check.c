#include "jit/check.h"

#include "model/reference.h"
#include "plan/plan.h"
#include "runtime/memory.h"
#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The scratch memory holds indices, then blocks, then what a generic transpose needs. */
enum { INDEX_BYTES = 4096, DATA_BYTES = 7 * 16 * (MOST_SHAPED_ELEMENTS + 64), WORK_BYTES = 1 << 16 };
enum { MOST_ENTRIES = 337, GAP = 3, COPIED_ELEMENTS = 5003 };

/* The host's picture of the scratch memory, and what it must hold afterwards. All between blocks is NaN. */
typedef struct {
  const program_t* program;
  type_t type;
  size_t parts, elements;
  char* image;
  double *expected, *slack;
  uint32_t random;
  multiply_t multiply;
  entry_t entries[MOST_ENTRIES];
  mixed_stack_t mixed;
  transpose_t transpose;
  int nblocks;
  int source, target; /* of a copy, in elements; a source of 0 stands for zeros */
} trial_t;

static char* data_of(const trial_t* trial) { return trial->image + INDEX_BYTES; }

static int random_below(trial_t* trial, int limit) {
  trial->random = trial->random * 1664525 + 1013904223;
  return (int)((uint64_t)trial->random * limit >> 32);
}

static void append(trial_t* trial, size_t elements, bool is_gap) {
  for (size_t i = trial->elements * trial->parts; i < (trial->elements + elements) * trial->parts; i++) {
    scalar_write(trial->type, data_of(trial), i,
                 is_gap ? NAN : random_below(trial, 1 << 30) / 536870909.0 - 1);
    trial->expected[i] = scalar_read(trial->type, data_of(trial), i);
    trial->slack[i] = 0;
  }
  trial->elements += elements;
}

/* Gives the block's 0-based start. */
static int add_block(trial_t* trial, int elements) {
  const int start = (int)trial->elements;
  append(trial, elements, false);
  append(trial, GAP, true);
  return start;
}

/* Runs of several lengths, which come back to blocks of C that earlier runs updated. */
static void add_products(trial_t* trial, int m, int n, int k, int count) {
  int a[2], b[2], c[3];
  for (int i = 0; i < 2; i++) a[i] = 1 + add_block(trial, m * k), b[i] = 1 + add_block(trial, k * n);
  for (int i = 0; i < 3; i++) c[i] = 1 + add_block(trial, m * n);
  for (int i = 0, run = 0; i < count; i++) {
    run += random_below(trial, 3) == 0;
    entry_t* entry = &trial->entries[trial->multiply.size++];
    *entry = (entry_t){m, n, k, a[random_below(trial, 2)], b[random_below(trial, 2)], c[run % 3], 0};
    const size_t start = (entry->c - 1) * trial->parts;
    reference_multiply(&trial->multiply.shape, entry, data_of(trial), data_of(trial), (double)count * k,
                       trial->expected + start, trial->slack + start);
  }
  /* What C held at first is rounded along with the products. */
  for (size_t i = (c[0] - 1) * trial->parts; i < trial->elements * trial->parts; i++)
    if (trial->slack[i] > 0) trial->slack[i] += count * (type_is_double(trial->type) ? 0x1p-52 : 0x1p-23);
}

static void prepare_uniform(trial_t* trial, int m, int n, int k, bool transposed) {
  enum { HOST_BUDGET = 2000000 }; /* multiply-adds */
  trial->multiply.shape = (shape_t){trial->type, m, n, k, transposed ? DBCSR_ACC_MAX_DIM : 0};
  add_products(trial, m, n, k, clamp_int((double)HOST_BUDGET / m / n / k, 5, MOST_ENTRIES));
  for (size_t i = 0; i < (size_t)trial->multiply.size; i++)
    memcpy(trial->image + i * 3 * sizeof(int), &trial->entries[i].a, 3 * sizeof(int));
}

static status_t prepare_mixed(trial_t* trial) {
  static const int shapes[][3] = {{1, 1, 1}, {5, 19, 13}, {33, 9, 21}, {7, 22, 3}, {67, 5, 6}, {3, 4, 530}};
  trial->multiply.shape = (shape_t){trial->type, 67, 22, 530, 20};
  trial->multiply.entries = trial->entries;
  for (int i = 0; i < COUNT_OF(shapes); i++) add_products(trial, shapes[i][0], shapes[i][1], shapes[i][2], 5);
  return pack_entries(trial->entries, trial->multiply.size, trial->image, &trial->mixed);
}

static void prepare_transpose(trial_t* trial, int m, int n) {
  trial->transpose =
      (transpose_t){.type = trial->type, .m = m, .n = n, .size = 2 * trial->program->recipe.params.batch + 1};
  for (int block = trial->transpose.size; block-- > 0;) {
    const size_t start = ((int*)trial->image)[block] = add_block(trial, m * n), parts = trial->parts;
    for (size_t at = 0; at < (size_t)m * n * parts; at++) {
      const size_t i = at / parts % m, j = at / parts / m;
      trial->expected[(start + j + i * n) * parts + at % parts] =
          scalar_read(trial->type, data_of(trial), start * parts + at);
    }
  }
}

/* The indices are the starts, the lengths, and room for the norms. */
static void prepare_norms(trial_t* trial) {
  static const int lengths[] = {1, 529, 0, 64, 31};
  int* indices = (int*)trial->image;
  trial->nblocks = COUNT_OF(lengths);
  for (int i = 0; i < trial->nblocks; i++) {
    indices[i] = add_block(trial, lengths[i]);
    indices[trial->nblocks + i] = lengths[i];
    indices[2 * trial->nblocks + i] = -1;
  }
}

static void prepare_bytes(trial_t* trial, bool copies) {
  trial->source = copies ? add_block(trial, COPIED_ELEMENTS) : 0;
  trial->target = add_block(trial, COPIED_ELEMENTS);
  for (int i = 0; i < COPIED_ELEMENTS; i++)
    trial->expected[trial->target + i] = copies ? trial->expected[trial->source + i] : 0;
}

static status_t compare_norms(const trial_t* trial) {
  const int* indices = (const int*)trial->image;
  for (int i = 0; i < trial->nblocks; i++) {
    double sum = 0;
    for (int j = 0; j < indices[trial->nblocks + i]; j++) sum += pow(trial->expected[indices[i] + j], 2);
    float norm = 0;
    memcpy(&norm, &indices[2 * trial->nblocks + i], sizeof norm);
    if (!(fabs(norm - sum) <= 0x1p-23 * sum))
      return fail(DBCSR_ACC_ERROR_KERNEL, "its check gave the norm %g for %g", norm, sum);
  }
  return 0;
}

static status_t compare(const trial_t* trial) {
  for (size_t i = 0; i < trial->elements * trial->parts; i++) {
    const double actual = scalar_read(trial->type, data_of(trial), i), expected = trial->expected[i];
    if (isnan(expected) ? !isnan(actual) : !(fabs(actual - expected) <= trial->slack[i]))
      return fail(DBCSR_ACC_ERROR_KERNEL, "its check gave %.17g for %.17g", actual, expected);
  }
  return compare_norms(trial);
}

static status_t start_kernel(trial_t* trial, void* stream, char* scratch) {
  const program_t* program = trial->program;
  const int* indices = (const int*)scratch;
  char* data = scratch + INDEX_BYTES;
  if (program->recipe.kind == KERNEL_NORMS)
    return launch_norms(program, stream,
                        &(norms_t){trial->nblocks, (double*)data, indices, indices + trial->nblocks,
                                   (float*)scratch + (size_t)2 * trial->nblocks});
  if (program->recipe.kind == KERNEL_BYTES) {
    const size_t unit = type_size(trial->type);
    return launch_bytes(program, stream,
                        &(bytes_t){trial->source ? data + trial->source * unit : NULL,
                                   data + trial->target * unit, COPIED_ELEMENTS * unit});
  }
  if (program->recipe.kind == KERNEL_TRANSPOSE) {
    trial->transpose.starts = indices, trial->transpose.data = data;
    return launch_transpose(program, stream, &trial->transpose, data + DATA_BYTES);
  }
  multiply_t* work = &trial->multiply;
  work->a = work->b = work->c = data;
  trial->mixed.records = work->dev_stack = indices;
  /* On one compute unit a short stack gives each team several entries, as a long one does on all. */
  return work->entries ? launch_mixed(program, stream, work, &trial->mixed)
                       : launch_uniform(program, stream, work, 1);
}

static status_t run_on_device(trial_t* trial, device_t* device) {
  const backend_t* backend = device->backend;
  if (!device->check_stream) TRY(backend->stream_create(device->context, 0, false, &device->check_stream));
  if (!device->check_scratch) {
    void* scratch = NULL;
    TRY(memory_obtain(device, DEVICE_MEMORY, INDEX_BYTES + DATA_BYTES + WORK_BYTES, &scratch));
    device->check_scratch = scratch;
  }
  void* stream = device->check_stream;
  const size_t size = INDEX_BYTES + trial->elements * type_size(trial->type);
  status_t status =
      backend->copy(device->context, stream, HOST_TO_DEVICE, trial->image, device->check_scratch, size);
  if (!status) status = start_kernel(trial, stream, device->check_scratch);
  if (!status)
    status =
        backend->copy(device->context, stream, DEVICE_TO_HOST, device->check_scratch, trial->image, size);
  /* The image is about to be freed, so a failed wait gets a second try. */
  const status_t finished =
      backend->stream_sync(device->context, stream) ? backend->stream_sync(device->context, stream) : 0;
  return status ? status : finished;
}

/* A kernel that takes its shape as arguments gets two rounds, with different paths through it. */
static status_t run_round(trial_t* trial, int round) {
  const recipe_t* recipe = &trial->program->recipe;
  memset(trial->image, 0, INDEX_BYTES);
  append(trial, GAP, true);
  if (recipe->kind == KERNEL_NORMS)
    prepare_norms(trial);
  else if (recipe->kind == KERNEL_BYTES)
    prepare_bytes(trial, round);
  else if (recipe->kind == KERNEL_TRANSPOSE)
    prepare_transpose(trial, recipe->m ? recipe->m : 23 - 20 * round, recipe->m ? recipe->n : 37);
  else if (recipe->m)
    prepare_uniform(trial, recipe->m, recipe->n, recipe->k, recipe->b_transposed);
  else if (recipe->kind == KERNEL_GENERIC && round == 1)
    TRY(prepare_mixed(trial));
  else
    prepare_uniform(trial, 67, 35, 43, round);
  device_t* device = trial->program->device;
  pthread_mutex_lock(&device->check_lock);
  const status_t status = run_on_device(trial, device);
  pthread_mutex_unlock(&device->check_lock);
  return status ? status : compare(trial);
}

status_t check_program(const program_t* program) {
  const type_t type = program->recipe.type;
  /* Pages that a small shape does not touch cost nothing. */
  const size_t numbers = DATA_BYTES / sizeof(double),
               bytes = INDEX_BYTES + DATA_BYTES + 2 * numbers * sizeof(double);
  double* memory = malloc(bytes);
  if (!memory) return fail_host_memory(bytes);
  status_t status = 0;
  for (int round = 0; round < (program->recipe.m ? 1 : 2) && !status; round++) {
    trial_t trial = {.program = program,
                     .type = type,
                     .parts = type_parts(type),
                     .expected = memory,
                     .slack = memory + numbers,
                     .image = (char*)(memory + 2 * numbers),
                     .random = round};
    status = run_round(&trial, round);
  }
  free(memory);
  return status;
}

void check_release(device_t* device) {
  const backend_t* backend = device->backend;
  if (device->check_stream) backend->stream_destroy(device->context, device->check_stream);
  if (device->check_scratch)
    backend->deallocate(device->context, device->check_scratch, INDEX_BYTES + DATA_BYTES + WORK_BYTES);
  device->check_stream = device->check_scratch = NULL;
}
