/* Threads inside a host's process: how many it allows, and on which cores. */
#pragma once

#include <pthread.h>

/* How many threads may work on a call that the calling thread makes now. */
int threads_allowed(void);
/* Lets a new thread run on all cores of the process, and not just on those of its creator. */
void threads_unpin(pthread_t thread);
