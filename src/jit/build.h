/* From a recipe to a kernel that is loaded and checked. */
#pragma once

#include "jit/family.h"

/* Puts the kernel into the disk cache without running it. */
status_t kernel_compile(device_t* device, const recipe_t* recipe);
status_t kernel_build(device_t* device, const recipe_t* recipe, kernel_t* kernel);
/* The kernel must not be running. Accepts one that is all zeros, or whose build failed. */
void kernel_unload(kernel_t* kernel);
