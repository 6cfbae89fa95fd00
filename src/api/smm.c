/* Stacks: multiply, transpose and norms. */
#include "observe/observe.h"
#include "util/numbers.h"

#include <stdint.h>

static status_t size_check(const char* name, int size) {
  REQUIRE(size >= 0, "%s is negative (%d)", name, size);
  REQUIRE(size <= DBCSR_ACC_MAX_STACK_SIZE, "%s is %d, above the limit of %d", name, size,
          DBCSR_ACC_MAX_STACK_SIZE);
  return 0;
}

static status_t array_check(const char* name, const void* array, size_t element_size) {
  REQUIRE(array, "%s is NULL", name);
  REQUIRE(((uintptr_t)array & (element_size - 1)) == 0, "%s is not aligned to its %zu-byte elements", name,
          element_size);
  return 0;
}

static status_t multiply_check(const multiply_t* work, bool uniform, const stream_t* stack_stream,
                               const stream_t* c_stream) {
  const shape_t* shape = &work->shape;
  TRY(uniform ? array_check("dev_stack", work->dev_stack, sizeof(int))
              : array_check("host_stack", work->entries, sizeof(int)));
  TRY(array_check("dev_a", work->a, type_size(shape->type)));
  TRY(array_check("dev_b", work->b, type_size(shape->type)));
  TRY(array_check("dev_c", work->c, type_size(shape->type)));
  REQUIRE_POINTER(stack_stream);
  REQUIRE_POINTER(c_stream);
  REQUIRE(stack_stream->device == c_stream->device, "stack_stream and c_stream are of different devices");
  const int64_t tiles = (int64_t)work->size * ceil_div(shape->m, 16) * ceil_div(shape->n, 16);
  REQUIRE(!uniform || tiles <= INT64_C(1) << 32,
          "%d blocks of %d x %d are above the limit of 2^40 elements of C in a stack", work->size, shape->m,
          shape->n);
  return 0;
}

static status_t multiply_between(const multiply_t* work, stream_t* stack_stream, stream_t* c_stream,
                                 served_t* served) {
  if (c_stream == stack_stream) return dispatch_multiply(stack_stream, work, served);
  /* On the CPU the work is done on return, and only has to exclude other work on C. */
  if (c_stream->device->backend->host) return dispatch_multiply(c_stream, work, served);
  TRY(stream_follow(stack_stream, c_stream));
  TRY(dispatch_multiply(stack_stream, work, served));
  /* The stack is queued, so an error would make the caller repeat it. A fault shows at the next wait. */
  if (stream_follow(c_stream, stack_stream)) stream_sync(stack_stream);
  return 0;
}

static status_t multiply(const multiply_t* work, bool uniform, stream_t* stack_stream, stream_t* c_stream) {
  const shape_t* shape = &work->shape;
  TRY(shape_check(shape));
  TRY(size_check("stack_size", work->size));
  if (work->size == 0 || (uniform && (!shape->m || !shape->n || !shape->k))) return 0;
  TRY(multiply_check(work, uniform, stack_stream, c_stream));
  if (observing()) return observe_multiply(multiply_between, work, stack_stream, c_stream);
  return multiply_between(work, stack_stream, c_stream, &(served_t){0});
}

int libsmm_acc_process(const int* host_stack, const int* dev_stack, int stack_size, libsmm_acc_data_t type,
                       const void* dev_a, const void* dev_b, void* dev_c, int m_max, int n_max, int k_max,
                       int max_kernel_dim, int def_mnk, void* stack_stream, void* c_stream) {
  const multiply_t work = {
      .shape = {type, m_max, n_max, k_max, max_kernel_dim},
      .size = stack_size,
      .dev_stack = def_mnk ? dev_stack : NULL,
      .entries = def_mnk ? NULL : (const entry_t*)host_stack,
      .a = dev_a,
      .b = dev_b,
      .c = dev_c,
  };
  const status_t status = multiply(&work, def_mnk, stack_stream, c_stream);
  if (status && observing()) observe_declined_multiply(&work, def_mnk);
  return REPORT(status);
}

static status_t transpose(transpose_t work, int offset, int max_kernel_dim, stream_t* stream) {
  TRY(shape_check(&(shape_t){work.type, work.m, work.n, 0, max_kernel_dim}));
  TRY(size_check("stack_size", work.size));
  REQUIRE(offset >= 0, "offset is negative (%d)", offset);
  if (work.size == 0 || !work.m || !work.n || !b_is_transposed(work.n, work.m, max_kernel_dim)) return 0;
  TRY(array_check("dev_trs_stack", work.starts, sizeof(int)));
  TRY(array_check("dev_data", work.data, type_size(work.type)));
  REQUIRE_POINTER(stream);
  if (work.m == 1 || work.n == 1) return 0; /* a vector lies in memory as its transpose does */
  work.starts += offset;
  return observing() ? observe_transpose(stream, &work) : dispatch_transpose(stream, &work, &(served_t){0});
}

int libsmm_acc_transpose(const int* dev_trs_stack, int offset, int stack_size, void* dev_data,
                         libsmm_acc_data_t type, int m, int n, int max_kernel_dim, void* stream) {
  const transpose_t work = {type, m, n, stack_size, dev_trs_stack, dev_data};
  const status_t status = transpose(work, offset, max_kernel_dim, stream);
  if (status && observing()) observe_declined_transpose(&work);
  return REPORT(status);
}

static status_t calculate_norms(const norms_t* work, stream_t* stream) {
  TRY(size_check("nblks", work->size));
  if (work->size == 0) return 0;
  TRY(array_check("mat", work->data, sizeof(double)));
  TRY(array_check("offsets", work->starts, sizeof(int)));
  TRY(array_check("nelems", work->lengths, sizeof(int)));
  TRY(array_check("norms", work->norms, sizeof(float)));
  REQUIRE_POINTER(stream);
  return observing() ? observe_norms(stream, work) : dispatch_norms(stream, work);
}

int c_calculate_norms(const double* mat, int nblks, const int* offsets, const int* nelems, float* norms,
                      void* stream) {
  /* DBCSR takes any other result as success. */
  return REPORT(calculate_norms(&(norms_t){nblks, mat, offsets, nelems, norms}, stream)) ? -1 : 0;
}
