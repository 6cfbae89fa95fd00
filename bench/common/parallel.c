#include "common/parallel.h"

#include <stdatomic.h>

typedef struct {
  task_t task;
  void* context;
  size_t count;
  atomic_size_t next;
} queue_t;

static void take_tasks(queue_t* queue) {
  for (size_t index = queue->next++; index < queue->count; index = queue->next++)
    queue->task(queue->context, index);
}

void run_tasks(task_t task, void* context, size_t count, bool worth_threads) {
  queue_t queue = {task, context, count, 0};
  if (worth_threads) {
#pragma omp parallel
    take_tasks(&queue);
  } else {
    take_tasks(&queue);
  }
}

int run_threads(task_t task, void* context, int count) {
  atomic_int started = 0;
  if (count == 0) { /* NOLINT(bugprone-branch-clone): the pragmas differ */
#pragma omp parallel
    task(context, started++);
  } else if (count > 1) {
#pragma omp parallel num_threads(count)
    task(context, started++);
  } else {
    /* Inside a parallel region, even of one thread, a CPU backend would not use threads of its own. */
    task(context, started++);
  }
  return started;
}

void meet_other_threads(void) {
#pragma omp barrier
}
