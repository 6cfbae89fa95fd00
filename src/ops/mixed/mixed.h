/* Multiplying entries of any shapes, with no compile for each. The kernels take a products_t in any format.
 */
#pragma once

#include "ops/tile/products.h"

/* The generic kernel is the mixed one with a single form of tile. It compiles soonest, and so stands in for
 * every other multiplying kernel until that is built. */
extern const family_t mixed_family, generic_family;

/* `variant` is from variant_for. */
recipe_t mixed_recipe(type_t type, int variant);
recipe_t generic_recipe(type_t type, int variant);
/* Whether a batch is of the kind LARGE_BLOCKS. `mean_block` counts elements of C. */
bool mixed_blocks_are_large(dims_t largest, double mean_block);
