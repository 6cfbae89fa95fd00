/* What each vendor's devices have, beyond what their drivers tell. Each function completes a description in
 * which the driver's answers stand. */
#pragma once

#include "model/hardware.h"

/* Kernels for a GPU of this compute capability, such as 90, are compiled for `compiled_for` by the compiler
 * of this CUDA version, such as 12000. */
void describe_nvidia(hardware_t* hardware, int capability, int compiled_for, int cuda_version);
/* The target is such as "gfx90a:sramecc+:xnack-". */
void describe_amd(hardware_t* hardware, const char* target);
/* The driver counts vector engines as compute units, of which a core has `engines`. */
void describe_intel(hardware_t* hardware, int engines, int least_sub_group);
/* Any other OpenCL device. */
void describe_other(hardware_t* hardware);
