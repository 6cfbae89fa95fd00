#include "info/self_test.h"

#include "common/memory.h"
#include "common/messages.h"
#include "library/node.h"
#include "measure/measure.h"
#include "measure/transfer.h"
#include "workload/reference.h"
#include "workload/synthetic.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { UNIFORM, MIXED, LARGE, TRANSPOSE, NKINDS };

static case_t uniform_case(type_t type, int m, int n, int k, int size) {
  return synthetic_case(
      (case_t){.shape = {type, m, n, k, 0}, .transposes = !k, .size = size, .padded = true});
}

/* The product of two full matrices, some of whose blocks are above max_kernel_dim. */
static case_t mixed_case(type_t type) {
  enum { SIDE = 4, LARGEST = 85, SPACING = LARGEST * LARGEST + 2 };
  static const int sizes[SIDE] = {3, 13, LARGEST, 13};
  case_t stack = {.shape = {type, LARGEST, LARGEST, LARGEST, MAX_KERNEL_DIM}, .mixed = true};
  stack.entries = allocate((size_t)SIDE * SIDE * SIDE, sizeof(entry_t));
  for (int l = 0; l < SIDE; l++) {
    for (int j = 0; j < SIDE; j++) {
      for (int i = 0; i < SIDE; i++) {
        const int a = 1 + (i + l * SIDE) * SPACING;
        const int b = 1 + (l + j * SIDE) * SPACING;
        const int c = 1 + (i + j * SIDE) * SPACING;
        stack.entries[stack.size++] = (entry_t){sizes[i], sizes[j], sizes[l], a, b, c, 0};
      }
    }
  }
  for (role_t role = A; role < NOPERANDS; role++) stack.elements[role] = (size_t)SIDE * SIDE * SPACING;
  return stack;
}

static void add_cases(case_list_t* cases, type_t type) {
  const case_t kinds[NKINDS] = {[UNIFORM] = uniform_case(type, 23, 13, 5, 1000),
                                [MIXED] = mixed_case(type),
                                [LARGE] = uniform_case(type, 97, 45, 130, 5),
                                [TRANSPOSE] = uniform_case(type, 5, 13, 0, 1000)};
  for (int i = 0; i < NKINDS; i++) case_fill(cases_add(cases, kinds[i]));
}

static result_t check_case(session_t* session, const case_t* stack) {
  job_t job = job_create(stack);
  job.expected = allocate(job.operands[C].used, sizeof(double));
  compute_reference(&job);
  const result_t result = measure_job(session, &job, &(method_t){.threads = 1, .untimed = true});
  free(job.expected);
  job_destroy(&job);
  return result;
}

static void compare_norm(result_t* result, const operand_t* matrix, int start, int length,
                         const float* found) {
  double expected = 0;
  for (int i = start; i < start + length; i++) expected += pow(operand_value(matrix, i), 2);
  const bool is_right = float_is_finite(found) && fabs(*found - expected) <= FLT_EPSILON * expected;
  if (!is_right)
    result_fail(result, STATE_WRONG, "the norm of %d elements is %.9g instead of %.9g", length, *found,
                expected);
}

static result_t check_norms(session_t* session) {
  enum { NBLOCKS = 40, GROWTH = 29, GAP = 3 };
  int starts[NBLOCKS], lengths[NBLOCKS];
  block_t blocks[NBLOCKS];
  float norms[NBLOCKS];
  operand_t matrix = {.role = A, .type = dbcsr_type_real_8, .nblocks = NBLOCKS, .blocks = blocks};
  for (int i = 0; i < NBLOCKS; i++) {
    starts[i] = (int)matrix.length;
    lengths[i] = 1 + GROWTH * i;
    blocks[i] = (block_t){.start = starts[i], .length = lengths[i]};
    matrix.length += lengths[i] + GAP;
  }
  fill_with_nan(norms, sizeof norms);
  session->result = (result_t){0};
  void* buffers[] = {
      session_allocate(session, matrix.length * sizeof(double)), upload_bytes(session, starts, sizeof starts),
      upload_bytes(session, lengths, sizeof lengths), upload_bytes(session, norms, sizeof norms)};
  upload_operand(session, &matrix, buffers[0]);
  if (!session->result.state)
    session_note(session, "c_calculate_norms",
                 c_calculate_norms(buffers[0], NBLOCKS, buffers[1], buffers[2], buffers[3], session->stream));
  CALL(session, c_dbcsr_acc_memcpy_d2h, buffers[3], norms, sizeof norms, session->stream);
  CALL(session, c_dbcsr_acc_stream_sync, session->stream);
  for (int i = 0; i < NBLOCKS; i++) compare_norm(&session->result, &matrix, starts[i], lengths[i], &norms[i]);
  for (int i = 0; i < COUNT_OF(buffers); i++) session_free(session, buffers[i]);
  return session->result;
}

/* Gives the number of failures: 0 or 1. */
static int print_check(const char* type, const char* kind, result_t result) {
  printf("  %-8s %-10s %s%s\n", type, kind, result.state ? "FAILED: " : "ok", result.cause);
  fflush(stdout);
  return result.state != STATE_OK;
}

static int check_kernels(session_t* session, bool has_fp64) {
  static const char* const kinds[NKINDS] = {"uniform", "mixed", "large", "transpose"};
  case_list_t cases = {0};
  for (int type = dbcsr_type_real_4; type <= dbcsr_type_complex_8; type += 2)
    if (has_fp64 || !type_is_double(type)) add_cases(&cases, type);
  prepare_ahead(session, cases.items, cases.count);
  int nfailed = 0;
  for (int i = 0; i < cases.count; i++)
    nfailed += print_check(type_name(cases.items[i].shape.type), kinds[i % NKINDS],
                           check_case(session, &cases.items[i]));
  cases_free(&cases);
  if (has_fp64) return nfailed + print_check("double", "norms", check_norms(session));
  printf("  double, cdouble and norms are skipped: the device has no FP64\n");
  return nfailed;
}

int self_test(void) {
  int nfailed = 0;
  for (int i = 0; i < device_numbered(0).count; i++) {
    const device_t device = device_numbered(i);
    printf("%s device %d: %s\n", device.backend, i, device.info.name);
    session_t session = our_session();
    session_open(&session, i);
    nfailed += session.result.state ? print_check("", "start", session.result)
                                    : check_kernels(&session, device.info.has_fp64);
    session_close(&session);
  }
  if (nfailed)
    printf("self-test FAILED: %d checks\n", nfailed);
  else
    printf("self-test passed\n");
  return nfailed ? EXIT_WRONG : 0;
}
