/* Batches on the caller's own streams, and what a batch asks of the driver. Runs on the mock. */
#include "mock.h"
#include "problem.h"

static int stream_kind(void) { return backend_is("hip") ? DBCSR_ACC_STREAM_HIP : DBCSR_ACC_STREAM_CUDA; }

static int try_on(const problem_t* problem, void* native) {
  const c_dbcsr_acc_batch_t batch = problem_batch(problem);
  return c_dbcsr_acc_multiply_batch(&batch, native, stream_kind());
}

static problem_t* problem_on(int device, route_t route, int repeats) {
  CHECK_OK(c_dbcsr_acc_set_active_device(device));
  return problem_create((recipe_t){F64,
                                   {3, 9},
                                   {7, 2},
                                   {2, 5},
                                   .mixed = true,
                                   .size = 12,
                                   .route = route,
                                   .alpha = {-2},
                                   .repeats = repeats,
                                   .seed = device});
}

static void verify_and_free(int device, problem_t* problem, int passes) {
  CHECK_OK(c_dbcsr_acc_set_active_device(device));
  problem_verify(problem, passes, NULL);
  problem_free(problem);
}

/* Every stream gets the handle of the one before, which was of the other device. */
static void streams_come_and_go_on_two_devices(void) {
  enum { ROUNDS = 20 };
  start();
  for (route_t route = HOST_ENTRIES; route < NROUTES; route++) {
    problem_t* problems[] = {problem_on(0, route, ROUNDS), problem_on(1, route, ROUNDS)};
    for (int call = 0; call < MOCK_DEVICES * ROUNDS; call++) {
      const int device = call % MOCK_DEVICES;
      void* stream = mock_stream_create(device);
      mock_set_device(1 - device);
      CHECK_OK(try_on(problems[device], stream));
      CHECK_EQ(mock_current_device(), 1 - device);
      mock_stream_destroy(stream);
    }
    for (int device = 0; device < MOCK_DEVICES; device++) verify_and_free(device, problems[device], ROUNDS);
  }
}

/* The mock starts no work before it must, so all these calls are pending at once, and share the uploads'
 * memory. */
static void many_streams_are_busy_at_once(void) {
  enum { NSTREAMS = 40 };
  start();
  problem_t* problems[NSTREAMS];
  void* streams[NSTREAMS];
  CHECK_OK(c_dbcsr_acc_set_active_device(0));
  for (int i = 0; i < NSTREAMS; i++)
    problems[i] = problem_create((recipe_t){F64,
                                            {3, 9},
                                            {7},
                                            {2},
                                            .mixed = true,
                                            .size = 3 + i % 5,
                                            .route = HOST_ENTRIES,
                                            .repeats = 2,
                                            .seed = i});
  for (int i = 0; i < NSTREAMS; i++) streams[i] = mock_stream_create(0);
  for (int i = 0; i < 2 * NSTREAMS; i++) CHECK_OK(try_on(problems[i % NSTREAMS], streams[i % NSTREAMS]));
  for (int i = NSTREAMS; i-- > 0;) mock_stream_destroy(streams[i]);
  for (int i = 0; i < NSTREAMS; i++) verify_and_free(0, problems[i], 2);
}

static void the_null_stream_is_of_the_current_device(void) {
  start();
  for (int device = 0; device < MOCK_DEVICES; device++) {
    problem_t* problem = problem_on(device, HOST_ENTRIES, 1);
    CHECK_OK(c_dbcsr_acc_set_active_device(1 - device));
    mock_set_device(device);
    CHECK_OK(try_on(problem, NULL));
    mock_stream_sync(NULL);
    verify_and_free(device, problem, 1);
  }
}

static void a_destroyed_stream_is_refused(void) {
  start();
  problem_t* problem = problem_on(0, HOST_ENTRIES, 1);
  void* stream = mock_stream_create(0);
  mock_stream_destroy(stream);
  CHECK_REFUSED(try_on(problem, stream), "stream");
  verify_and_free(0, problem, 0);
}

static int regroupings, acquisitions;

static void count_regrouping(const char* kernel) { regroupings += strstr(kernel, "regroup") != NULL; }

static int count_acquisition(const char* function) {
  static const char* const names[] = {"allocate", "pin", "stream_create", "event_create", "module_load"};
  for (int i = 0; i < COUNT_OF(names); i++) acquisitions += !strcmp(function, names[i]);
  return 0;
}

/* The first passes also check kernels, look at the order of entries on the device, and obtain the four
 * buffers that uploads use in turn. */
static void regroups_and_then_allocates_nothing(void) {
  enum { FIRST_PASSES = 4 };
  start();
  CHECK_OK(c_dbcsr_acc_set_active_device(0));
  the_mock.on_launch = count_regrouping;
  the_mock.on_call = count_acquisition;
  for (int i = 0; i < NREGROUPED; i++) {
    recipe_t recipe = regrouped_recipe(i);
    recipe.repeats = FIRST_PASSES + 1;
    problem_t* problem = problem_create(recipe);
    void* stream = new_stream();
    acquisitions = 0;
    for (int pass = 0; pass < FIRST_PASSES; pass++) {
      problem_submit(problem, stream);
      CHECK_OK(c_dbcsr_acc_stream_sync(stream));
    }
    CHECK(acquisitions > 0);
    regroupings = acquisitions = 0;
    problem_submit(problem, stream);
    CHECK_EQ(regroupings, 1);
    CHECK_EQ(acquisitions, 0);
    problem_verify(problem, recipe.repeats, stream);
    CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
    problem_free(problem);
  }
}

static void new_streams_need_no_new_memory(void) {
  enum { FIRST_CALLS = 70, CALLS = 140 };
  start();
  the_mock.on_call = count_acquisition;
  problem_t* problem = problem_on(0, HOST_ENTRIES, CALLS);
  for (int call = 0; call < CALLS; call++) {
    if (call == FIRST_CALLS) acquisitions = 0;
    void* stream = mock_stream_create(0);
    CHECK_OK(try_on(problem, stream));
    mock_stream_destroy(stream);
  }
  CHECK_EQ(acquisitions, 0);
  verify_and_free(0, problem, CALLS);
}

static void finalize_leaves_nothing(void) {
  finalizes();
  CHECK_EQ(the_mock.live, 0);
}

TEST_MAIN(CASE(streams_come_and_go_on_two_devices), CASE(many_streams_are_busy_at_once),
          CASE(the_null_stream_is_of_the_current_device), CASE(a_destroyed_stream_is_refused),
          CASE(new_streams_need_no_new_memory), CASE(regroups_and_then_allocates_nothing),
          CASE(finalize_leaves_nothing))
