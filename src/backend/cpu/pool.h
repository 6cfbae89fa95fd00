/* A parallel loop on threads of our own, which is right whichever OpenMP runtimes the host links. */
#pragma once

#include <fenv.h>

enum { CACHE_LINE = 64, POOL_MOST_THREADS = 256, POOL_SCRATCH_BYTES = 1 << 20 };

/* `scratch` is POOL_SCRATCH_BYTES that belong to the thread, aligned to a cache line. */
typedef void pool_task_t(void* shared, int index, void* scratch);

/* These two enclose a host's call. In between, its thread computes as the workers do: in the default
 * floating-point environment. */
void pool_enter(fenv_t* hosts);
void pool_leave(const fenv_t* hosts);

/* How many threads pay for work of this many flops, or their equal in time. That is 1 inside a task, and
 * where the host is parallel already. */
int pool_threads_for(double flops);

/* Runs the tasks 0 to count - 1 on about `threads` threads, the caller's among them, and waits. It cannot
 * fail: the caller runs whatever no worker takes. */
void pool_for(int count, int threads, pool_task_t* task, void* shared, void* scratch);

/* Ends the workers. The next loop starts new ones. */
void pool_stop(void);
