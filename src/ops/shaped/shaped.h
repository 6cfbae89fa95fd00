/* Multiplying a uniform batch by a kernel for its shape. The kernels take a products_t in the uniform format.
 */
#pragma once

#include "ops/tile/products.h"

/* Shapes with a very large block share the second: a check of their own would need too much memory and time.
 */
extern const family_t shaped_family, large_family;

recipe_t shaped_recipe(const batch_t* batch, bool reproducible);
/* Whether a uniform batch is too short to keep the device busy. */
bool stack_is_short(dims_t dims, int size, const hardware_t* hardware);
