/* The one list of backends. Each NAME stands for a backend_t called NAME_backend. */
#pragma once

/* In the order that `auto` tries them. These compile kernels, and tables have rows for them. */
#define EACH_GPU_BACKEND(apply) apply(cuda) apply(hip) apply(opencl)
#define EACH_BACKEND(apply) EACH_GPU_BACKEND(apply) apply(cpu)

/* For the initializer of an array. */
#define BACKEND_NAME(name) #name,
