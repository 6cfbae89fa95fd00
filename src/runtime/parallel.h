/* A loop on the host's threads, whichever backend is in use. */
#pragma once

typedef void range_task_t(const void* shared, int first, int end);

/* Covers the items from 0 to `count` with ranges, on as many threads as pay for work that takes as long as
 * `flops` do. It runs in the default floating-point environment. */
void parallel_for(int count, double flops, range_task_t* task, const void* shared);
/* Ends the threads. The next loop starts new ones. */
void parallel_stop(void);
