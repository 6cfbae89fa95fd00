/* Sends checked work to the kernel that serves it best at this moment. Sizes are not 0. */
#pragma once

#include "jit/launch.h"
#include "runtime/stream.h"

/* What ran, for the statistics. Both stay NULL on the CPU backend, and last until finalize. */
typedef struct {
  const program_t* program;
  const char* origin; /* of its parameters */
} served_t;

status_t dispatch_multiply(stream_t* stream, const multiply_t* work, served_t* served);
status_t dispatch_transpose(stream_t* stream, const transpose_t* work, served_t* served);
status_t dispatch_norms(stream_t* stream, const norms_t* work);
/* `stream` is the backend's handle. */
status_t dispatch_bytes(device_t* device, void* stream, const bytes_t* work);

/* Starts compiling the generic kernels in the background. */
void dispatch_anticipate(device_t* device);
status_t dispatch_prepare_multiply(device_t* device, const shape_t* shape);
status_t dispatch_prepare_transpose(device_t* device, type_t type, int m, int n);
status_t dispatch_prepare_generic(device_t* device, type_t type);

/* Forgets all choices and kernels. No kernel may be running. */
void dispatch_release(void);
