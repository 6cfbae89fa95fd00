#include "runtime/parallel.h"

#include "backend/cpu/pool.h"
#include "util/numbers.h"

typedef struct {
  range_task_t* task;
  const void* shared;
  int64_t count;
  int ranges;
} loop_t;

static void run_range(void* shared, int range, void* scratch) {
  (void)scratch;
  const loop_t* loop = shared;
  loop->task(loop->shared, (int)(loop->count * range / loop->ranges),
             (int)(loop->count * (range + 1) / loop->ranges));
}

void parallel_for(int count, double flops, range_task_t* task, const void* shared) {
  enum { RANGES_PER_THREAD = 64 }; /* since the work may lie in a small part of the items */
  fenv_t hosts;
  pool_enter(&hosts);
  const int threads = pool_threads_for(flops);
  loop_t loop = {task, shared, count, min_int(count, threads == 1 ? 1 : RANGES_PER_THREAD * threads)};
  pool_for(loop.ranges, threads, run_range, &loop, NULL);
  pool_leave(&hosts);
}

void parallel_stop(void) {
  fenv_t hosts;
  pool_enter(&hosts); /* which sets the pool up */
  pool_stop();
  pool_leave(&hosts);
}
