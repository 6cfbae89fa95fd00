/* Host memory that is about to be pinned. */
#pragma once

#include <stddef.h>

/* Has the system back fresh memory with pages, on several threads if there is much of it. A driver would do
 * that one page at a time, under a lock that all other threads wait for. */
void pages_touch(void* memory, size_t size);
