/* A host whose OpenMP runtime knows nothing of the threads that work for the library. */
#include "problem.h"
#include "process.h"

static int level, max_threads = 3;

int omp_get_level(void) { return level; }
int omp_get_max_threads(void) { return max_threads; }
int omp_get_num_threads(void) { return 1; }
int omp_get_thread_num(void) { return 0; }

static void every_product_is_added_once(void) {
  start();
  check_multiply(SHARED_STACK);
}

static void the_runtime_sets_the_number_of_threads(void) {
  start();
  check_multiply(SHARED_STACK);
  CHECK_EQ(count_workers(), HAS_THREADS ? max_threads - 1 : 0);
}

static void a_parallel_region_gets_no_more_threads(void) {
  start();
  level = 1;
  check_multiply(SHARED_STACK);
  CHECK_EQ(count_workers(), 0);
}

TEST_MAIN(FRESH_CASE(every_product_is_added_once), FRESH_CASE(the_runtime_sets_the_number_of_threads),
          FRESH_CASE(a_parallel_region_gets_no_more_threads))
