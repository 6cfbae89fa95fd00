/* Streams that the host has made with the vendor's runtime. */
#pragma once

#include "runtime/device.h"

/* Finds the device of such a stream, and opens it. `backend` is the one that belongs to that runtime. */
status_t foreign_stream_device(const char* backend, void* native, device_t** device);
