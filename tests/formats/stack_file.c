/* Reading and writing stack files. test_files.py has the messages as users see them. */
#include "formats/stack_file.h"

#include "harness.h"
#include "mutate.h"

#include <stdlib.h>

static const char uniform[] = "5 13 4 1 3\n5 13 4 1 53 66\n5 13 4 21 1 66\n5 13 4 21 53 1\n";
static const char mixed[] = "# dbcsr_acc stack version=1 type=cfloat max_kernel_dim=32 flops=1.2e9 calls=7\n"
                            "9 9 40 0 2\n9 2 40 7 1 100\n1 9 3 2147483647 90 4\n";

static c_dbcsr_acc_stack_t read_text(const char* text) {
  c_dbcsr_acc_stack_t stack;
  CHECK_OK(c_dbcsr_acc_stack_read(file_holding(text, strlen(text)), &stack));
  return stack;
}

static void reads_a_plain_file(void) {
  c_dbcsr_acc_stack_t stack = read_text(uniform);
  CHECK(!memcmp(&stack.shape, &(shape_t){dbcsr_type_real_8, 5, 13, 4, 80}, sizeof(shape_t)));
  CHECK(stack.def_mnk == 1 && stack.size == 3);
  CHECK(!memcmp(stack.entries + 7, (int[]){5, 13, 4, 21, 1, 66, 0}, sizeof(entry_t)));
  CHECK(stack.a_elements == 40 && stack.b_elements == 104 && stack.c_elements == 130);
  c_dbcsr_acc_stack_free(&stack);
  c_dbcsr_acc_stack_free(&stack);
}

static void reads_a_recorded_file(void) {
  c_dbcsr_acc_stack_t stack = read_text(mixed);
  CHECK(!memcmp(&stack.shape, &(shape_t){dbcsr_type_complex_4, 9, 9, 40, 32}, sizeof(shape_t)));
  CHECK(stack.def_mnk == 0 && stack.size == 2);
  CHECK_EQ(stack.a_elements, 2147483649);
  c_dbcsr_acc_stack_free(&stack);
}

static void formats_a_device_stack(void) {
  batch_t work = batch_of_shape(&(shape_t){dbcsr_type_real_4, 2, 3, 4, 80});
  work.size = 2;
  work.host_entries = (int[]){1, 13, 7, 9, 1, 1};
  char* text = NULL;
  size_t size = 0;
  CHECK_OK(stack_file_format(&work, "calls=7", &text, &size));
  CHECK(!strcmp(text, "# dbcsr_acc stack version=1 type=float max_kernel_dim=80 calls=7\n"
                      "2 3 4 1 2\n2 3 4 1 13 7\n2 3 4 9 1 1\n"));
  CHECK_EQ(size, strlen(text));
  free(text);
}

static void refuses_null(void) {
  c_dbcsr_acc_stack_t stack;
  capture_stderr();
  CHECK_EQ(c_dbcsr_acc_stack_read(NULL, &stack), DBCSR_ACC_ERROR_ARGUMENT);
  CHECK_EQ(c_dbcsr_acc_stack_read("-", NULL), DBCSR_ACC_ERROR_ARGUMENT);
  c_dbcsr_acc_stack_free(NULL);
  CHECK_EQ(count_lines(captured_stderr()), 2);
}

static void check_safe_to_run(const c_dbcsr_acc_stack_t* stack) {
  CHECK_OK(shape_check(&stack->shape));
  for (int i = 0; i < stack->size; i++) {
    const entry_t* entry = (entry_t*)stack->entries + i;
    const batch_t batch = batch_of_stack(stack);
    CHECK_OK(batch_check_entry(&batch, i));
    CHECK(entry->m <= stack->shape.m && entry->n <= stack->shape.n && entry->k <= stack->shape.k);
    CHECK(!stack->def_mnk ||
          !memcmp(&entry->m, (int[]){stack->shape.m, stack->shape.n, stack->shape.k}, sizeof(int[3])));
    CHECK(entry->a + (size_t)entry->m * entry->k - 1 <= stack->a_elements);
    CHECK(entry->b + (size_t)entry->k * entry->n - 1 <= stack->b_elements);
    CHECK(entry->c + (size_t)entry->m * entry->n - 1 <= stack->c_elements);
  }
}

static void check_round_trip(const c_dbcsr_acc_stack_t* stack) {
  const batch_t work = batch_of_stack(stack);
  char* text = NULL;
  size_t size = 0;
  CHECK_OK(stack_file_format(&work, "", &text, &size));
  c_dbcsr_acc_stack_t again = read_text(text);
  CHECK_EQ(again.size, stack->size);
  CHECK(!memcmp(&again.shape, &stack->shape, sizeof(shape_t)));
  CHECK(!stack->size || !memcmp(again.entries, stack->entries, stack->size * sizeof(entry_t)));
  c_dbcsr_acc_stack_free(&again);
  free(text);
}

static void check_names_a_line(const char* path, const mutant_t* mutant, int seed) {
  long nlines = 1;
  for (size_t i = 0; i < mutant->size; i++) nlines += mutant->data[i] == '\n' || mutant->data[i] == '\r';
  const char* cause = failure_cause();
  const long line = strncmp(cause, path, strlen(path)) ? 0 : strtol(cause + strlen(path) + 1, NULL, 10);
  CHECK_THAT(line >= 1 && line <= nlines, "seed %d: %s", seed, cause);
}

static void survives_mutations(void) {
  const int runs = fuzz_runs(20000);
  int naccepted = 0;
  for (int seed = 0; seed < runs; seed++) {
    mutant_t mutant;
    mutate(seed % 2 ? uniform : mixed, seed, &mutant);
    const char* path = file_holding(mutant.data, mutant.size);
    c_dbcsr_acc_stack_t stack;
    const status_t status = stack_file_read(path, &stack);
    if (status) {
      CHECK_THAT(status == DBCSR_ACC_ERROR_FILE && !stack.entries && !stack.size, "seed %d", seed);
      check_names_a_line(path, &mutant, seed);
      continue;
    }
    naccepted++;
    check_safe_to_run(&stack);
    check_round_trip(&stack);
    c_dbcsr_acc_stack_free(&stack);
  }
  test_note("%d of %d mutants were accepted", naccepted, runs);
  CHECK(naccepted > runs / 50 && naccepted < runs / 2);
}

TEST_MAIN(CASE(reads_a_plain_file), CASE(reads_a_recorded_file), CASE(formats_a_device_stack),
          CASE(refuses_null), CASE(survives_mutations))
