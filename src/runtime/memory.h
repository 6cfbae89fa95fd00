/* Device and pinned memory. */
#pragma once

#include "runtime/device.h"

typedef enum { DEVICE_MEMORY, PINNED_MEMORY } memory_kind_t;

/* For the library's own use. Gives up the streams' staging memory before it reports that there is none. */
status_t memory_obtain(device_t* device, memory_kind_t kind, size_t size, void** memory);

/* For the host: these remember each allocation's size and device. */
status_t memory_allocate(device_t* device, memory_kind_t kind, size_t size, void** allocated);
status_t memory_deallocate(memory_kind_t kind, void* memory);
/* Fails if the bytes run out of the allocation that `memory` lies in. Memory of other libraries passes. */
status_t memory_check_range(const void* memory, size_t size);
/* The bytes from `memory` to the end of its allocation; 0 if that is not one of ours. */
size_t memory_extent(const void* memory);
