/* Running code on a device: compiled kernels, or the CPU backend's own. */
#pragma once

#include "runtime/stream.h"

/* For a device that is not the host. A `handle` is the backend's. */
status_t binary_compile(const device_t* device, const char* source, binary_t* binary);
status_t binary_count_spills(const device_t* device, const binary_t* binary, const char* name, size_t* bytes);
status_t binary_load(const device_t* device, const binary_t* binary, const char* name, void** handle);
void binary_unload(const device_t* device, void* handle);
status_t stream_launch(stream_t* stream, void* handle, const launch_t* launch);

/* For the host. These finish before they return. */
status_t host_multiply(stream_t* stream, const batch_t* batch);
status_t host_transpose(stream_t* stream, const transpose_t* work);
status_t host_norms(stream_t* stream, const norms_t* work);
