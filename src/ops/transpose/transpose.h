/* Transposing blocks in place: by a kernel for their shape, or by a generic one that goes through scratch
 * memory.
 */
#pragma once

#include "jit/family.h"
#include "observe/served.h"

extern const family_t transpose_family, generic_transpose_family;

recipe_t generic_transpose_recipe(type_t type);
/* The generic one, if a block does not fit local memory. */
recipe_t transpose_recipe(type_t type, int m, int n, const hardware_t* hardware);

status_t transpose_prepare(device_t* device, type_t type, int m, int n);
status_t transpose_run(stream_t* stream, const transpose_t* work, served_t* served);
