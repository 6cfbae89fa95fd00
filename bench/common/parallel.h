/* All use of OpenMP. Work is shared out by counters of our own: where a program links two runtimes,
 * omp_get_thread_num and the loop schedules built on it may answer for the one that did not start the
 * threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void (*task_t)(void* context, size_t index);

/* Runs each task once, on all threads if `worth_threads`. */
void run_tasks(task_t task, void* context, size_t count, bool worth_threads);

/* Runs one task on each of `count` threads, or on OpenMP's default number if that is 0. Gives how many
 * threads there were. */
int run_threads(task_t task, void* context, int count);
/* Within run_threads, returns once all threads have come here. */
void meet_other_threads(void);
