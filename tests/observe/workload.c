/* Hosts for the Python tests to watch. Each case is run in a process of its own. */
#include "blockwise.h"
#include "pipeline.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const recipe_t small = {F64, {5}, {5}, {5}, .size = 100, .order = BINNED, .repeats = 1000};

static void* begin(const char* name) {
  void* stream = NULL;
  require_backend();
  CHECK_OK(c_dbcsr_acc_init());
  CHECK_OK(c_dbcsr_acc_stream_create(&stream, name, -1));
  return stream;
}

static void end(problem_t* problem, void* stream) {
  problem_free(problem);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_OK(libsmm_acc_finalize());
}

/* Two passes of `small`, as stacks of 40, 100 and 60 entries. */
static void send_pieces(const problem_t* problem, void* stream) {
  CHECK_OK(problem_try(problem, 0, 40, NULL, stream, stream));
  problem_submit(problem, stream);
  CHECK_OK(problem_try(problem, 40, 60, NULL, stream, stream));
}

static void decline(const problem_t* problem, void* stream) {
  for (int size = -1; size > -3; size--)
    CHECK(libsmm_acc_process(NULL, NULL, size, F64, NULL, NULL, NULL, 5, 5, 5, 80, 1, stream, stream) < 0);
  CHECK(problem_try(problem, 0, 7, NULL, stream, NULL) < 0);
  CHECK(libsmm_acc_transpose(NULL, 0, 1, NULL, (type_t)99, 2, 3, 80, stream) < 0);
}

static void everything(void) {
  cuda_nvtx_name_osthread_cu((char[]){"master"});
  cuda_nvtx_range_push_cu("before init");
  void* stream = begin("\"calc\"\\\n%s \xc3\xa9\xff");
  cuda_nvtx_range_push_cu("multiply_cannon");
  problem_t* problem = problem_create(small);
  send_pieces(problem, stream);
  decline(problem, stream);
  problem_verify(problem, 2, stream);
  cuda_nvtx_range_pop_cu();
  cuda_nvtx_range_pop_cu();
  check_multiply((recipe_t){F64, {5, 13}, {4, 90}, {13, 23}, .mixed = true, .size = 50, .order = SHUFFLED});
  check_transpose((transposition_t){F64, 23, 23, .size = 9});
  check_norms(4, 10, NULL, 0);
  CHECK_OK(c_dbcsr_acc_memset_zero(problem->c.device, 0, 24, stream));
  CHECK_OK(c_dbcsr_acc_memcpy_d2d(problem->a.device, problem->c.device, 16, stream));
  CHECK_OK(c_dbcsr_acc_device_synchronize());
  end(problem, stream);
}

/* Prints the stack, and sends as many of its entries as the variable ENTRIES says. */
static void one_stack(void) {
  const char* entries = getenv("ENTRIES");
  recipe_t recipe = small;
  recipe.repeats = 1;
  recipe.size = entries ? (int)strtol(entries, NULL, 10) : recipe.size;
  void* stream = begin(NULL);
  problem_t* problem = problem_create(recipe);
  for (const int* triple = problem->triples; triple < problem->triples + 3 * recipe.size; triple += 3)
    test_note("entry 5 5 5 %d %d %d", triple[0], triple[1], triple[2]);
  problem_submit(problem, stream);
  end(problem, stream);
}

static void two_cycles(void) {
  for (int cycle = 0; cycle < 2; cycle++) {
    void* stream = begin(NULL);
    problem_t* problem = problem_create(small);
    send_pieces(problem, stream);
    end(problem, stream);
  }
}

static void never_finalizes(void) {
  static problem_t* volatile problem; /* still reachable, for the leak checker */
  void* stream = begin(NULL);
  problem = problem_create(small);
  send_pieces(problem, stream);
  CHECK_OK(c_dbcsr_acc_stream_sync(stream));
}

static void is_killed(void) {
  never_finalizes();
  raise(SIGKILL);
}

static void feed(int thread, void* stream) {
  recipe_t recipe = thread_recipe(1 + thread % 2);
  recipe.size = 200;
  check_like_dbcsr(recipe, stream);
  for (int i = 0; i < 3; i++) check_multiply(small);
}

/* Four threads on one stream, and each on streams of its own. */
static void threads(void) {
  void* stream = begin("shared");
  test_threads(4, feed, stream);
  end(problem_create(small), stream);
}

/* More calls without a wait than a timeline keeps, on a stream that is left open. */
static void long_queue(void) {
  void *stream = begin("queue"), *memory = new_device(1000);
  keep_busy(stream);
  for (int bytes = 1; bytes <= 1000; bytes++) CHECK_OK(c_dbcsr_acc_memset_zero(memory, 0, bytes, stream));
  free_device(memory);
  CHECK_OK(c_dbcsr_acc_finalize());
}

/* The second stream waits for the first, whose one stack takes a while. */
static void two_streams(void) {
  void *first = begin("first"), *second = begin("second"), *event = new_event();
  problem_t* problem = problem_create((recipe_t){F64, {23}, {23}, {23}, .size = 3000, .repeats = 2});
  problem_submit(problem, first);
  CHECK_OK(c_dbcsr_acc_event_record(event, first));
  CHECK_OK(c_dbcsr_acc_stream_wait_event(second, event));
  problem_submit(problem, second);
  CHECK_OK(c_dbcsr_acc_device_synchronize());
  CHECK_OK(c_dbcsr_acc_event_destroy(event));
  CHECK_OK(c_dbcsr_acc_stream_destroy(first));
  end(problem, second);
}

static void many_shapes(void) {
  enum { SIZE = 1001, SIDE = 13 };
  static int stack[3 * SIZE];
  static const double zeros[200];
  for (int i = 0; i < 3 * SIZE; i++) stack[i] = 1;
  void *stream = begin(NULL), *dev_stack = new_device_copy(stack, sizeof stack);
  void *a = new_device_copy(zeros, sizeof zeros), *c = new_device_copy(zeros, sizeof zeros);
  for (int m = 1; m <= SIDE; m++)
    for (int n = 1; n <= SIDE; n++)
      for (int k = 1; k <= SIDE; k++)
        CHECK_OK(libsmm_acc_process(NULL, dev_stack, SIZE, F64, a, a, c, m, n, k, 80, 1, stream, stream));
  free_device(dev_stack);
  free_device(a);
  free_device(c);
  end(problem_create(small), stream);
}

/* One long stack, and then stacks of 1 and of 20 entries in turn, where those of 20 have most of the flops.
 */
static void uneven_stacks(void) {
  void* stream = begin(NULL);
  problem_t* problem = problem_create(small);
  problem_submit(problem, stream);
  for (int call = 0; call < 2000; call++)
    CHECK_OK(problem_try(problem, 0, call % 2 ? 20 : 1, NULL, stream, stream));
  end(problem, stream);
}

static void* run_everything(void* unused) {
  everything();
  return unused;
}

static void small_thread_stack(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  require_backend();
  CHECK_OK(pthread_attr_init(&attributes));
  /* Some machines allow no less than 128 KiB. */
  if (pthread_attr_setstacksize(&attributes, 64 << 10))
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  CHECK_OK(pthread_create(&thread, &attributes, run_everything, NULL));
  CHECK_OK(pthread_join(thread, NULL));
}

/* The child works too, and then exits in the usual way. */
static void forks(void) {
  void* stream = begin(NULL);
  problem_t* problem = problem_create(small);
  send_pieces(problem, stream);
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    send_pieces(problem, stream);
    exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  end(problem, stream);
}

static void goes_on_after_finalize(void) {
  two_cycles();
  never_finalizes();
}

TEST_MAIN(CHILD_CASE(everything), CHILD_CASE(one_stack), CHILD_CASE(two_cycles), CHILD_CASE(never_finalizes),
          CHILD_CASE(is_killed), CHILD_CASE(threads), CHILD_CASE(long_queue), CHILD_CASE(two_streams),
          CHILD_CASE(many_shapes), CHILD_CASE(forks), CHILD_CASE(uneven_stacks),
          CHILD_CASE(small_thread_stack), CHILD_CASE(goes_on_after_finalize))
