/* Which parameters of the shaped kernel are legal. */
#pragma once

#include "ops/shaped/layout.h"

enum { LEAST_LARGE_TILE = 16 }; /* rows and columns, in the kernel for large blocks */

/* The family's check_params. */
status_t space_check(const recipe_t* recipe, const hardware_t* hardware);

/* An estimate, for each thread. */
int space_registers_needed(const recipe_t* recipe, const fragments_t* fragments);
/* Whether a tile has fragments for NVIDIA's instructions of 16 rows. */
bool space_tile_has_pairs(const shaped_params_t* params, const fragments_t* fragments);
/* Whether that parameter can be other than 0, given those before `teams`. */
bool space_can_spread(const recipe_t* recipe, const fragments_t* fragments);
bool space_can_evict(const recipe_t* recipe, const hardware_t* hardware);
bool space_can_rotate(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware);
/* The most that this block has use for. */
update_t space_update_for(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware);
