/* DBCSR's stacks: multiply, transpose and norms. Its conventions end here. */
#include "observe/observe.h"
#include "ops/multiply/multiply.h"
#include "ops/norms/norms.h"
#include "ops/transpose/transpose.h"

/* An entry of the host stack is (m, n, k, a, b, c) and the number of the block of C. Offsets count from 1. */
enum { HOST_STACK_INTS = 7, BASE = 1 };

static status_t check_shape(type_t type, dims_t dims, int max_kernel_dim) {
  TRY(type_check(type));
  TRY(dims_check(dims));
  REQUIRE(max_kernel_dim >= 0, "max_kernel_dim is negative (%d)", max_kernel_dim);
  return 0;
}

static status_t check_pointers(const batch_t* batch, const stream_t* stack_stream, const stream_t* c_stream) {
  if (batch->mixed)
    TRY(array_check("host_stack", batch->host_entries, sizeof(int)));
  else
    TRY(array_check("dev_stack", batch->device_entries, sizeof(int)));
  TRY(array_check("dev_a", batch->a, type_size(batch->type)));
  TRY(array_check("dev_b", batch->b, type_size(batch->type)));
  TRY(array_check("dev_c", batch->c, type_size(batch->type)));
  REQUIRE_POINTER(stack_stream);
  REQUIRE_POINTER(c_stream);
  REQUIRE(stack_stream->device == c_stream->device, "stack_stream and c_stream are of different devices");
  return 0;
}

static status_t process(const batch_t* batch, stream_t* stack_stream, stream_t* c_stream) {
  TRY(check_shape(batch->type, batch->dims, batch->b_transposed_up_to));
  TRY(size_check("stack_size", batch->size));
  if (batch_is_empty(batch)) return 0;
  TRY(check_pointers(batch, stack_stream, c_stream));
  TRY(batch_check_extent(batch));
  if (observing()) return observe_multiply(multiply_on_both, batch, stack_stream, c_stream);
  return multiply_on_both(stack_stream, c_stream, batch, &(served_t){0});
}

int libsmm_acc_process(const int* host_stack, const int* dev_stack, int stack_size, libsmm_acc_data_t type,
                       const void* dev_a, const void* dev_b, void* dev_c, int m_max, int n_max, int k_max,
                       int max_kernel_dim, int def_mnk, void* stack_stream, void* c_stream) {
  /* The two stacks differ in order, and only the host's has shapes. */
  const bool mixed = !def_mnk;
  const batch_t batch = {
      .type = type,
      .alpha = {1, 0},
      .b_transposed_up_to = max_kernel_dim,
      .base = BASE,
      .mixed = mixed,
      .dims = {m_max, n_max, k_max},
      .size = stack_size,
      .stride = mixed ? HOST_STACK_INTS : UNIFORM_INTS,
      .host_entries = mixed ? host_stack : NULL,
      .device_entries = mixed ? NULL : dev_stack,
      .a = dev_a,
      .b = dev_b,
      .c = dev_c,
  };
  const status_t status = process(&batch, stack_stream, c_stream);
  if (status && observing()) observe_declined_multiply(&batch);
  return REPORT(status);
}

static status_t transpose(transpose_t work, int offset, int max_kernel_dim, stream_t* stream) {
  TRY(check_shape(work.type, (dims_t){work.m, work.n, 0}, max_kernel_dim));
  TRY(size_check("stack_size", work.size));
  REQUIRE(offset >= 0, "offset is negative (%d)", offset);
  if (work.size == 0 || !work.m || !work.n || work.m > max_kernel_dim || work.n > max_kernel_dim) return 0;
  TRY(array_check("dev_trs_stack", work.starts, sizeof(int)));
  TRY(array_check("dev_data", work.data, type_size(work.type)));
  REQUIRE_POINTER(stream);
  if (work.m == 1 || work.n == 1) return 0; /* a vector lies in memory as its transpose does */
  work.starts += offset;
  if (observing()) return observe_transpose(transpose_run, stream, &work);
  return transpose_run(stream, &work, &(served_t){0});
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
  if (observing()) return observe_norms(norms_run, stream, work);
  return norms_run(stream, work, &(served_t){0});
}

int c_calculate_norms(const double* mat, int nblks, const int* offsets, const int* nelems, float* norms,
                      void* stream) {
  /* DBCSR takes any other result as success. */
  return REPORT(calculate_norms(&(norms_t){nblks, mat, offsets, nelems, norms}, stream)) ? -1 : 0;
}
