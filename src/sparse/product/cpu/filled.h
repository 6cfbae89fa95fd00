/* On a CPU, well-filled pairs of real superblocks have two methods of their own: runs.h and masked.h. */
#pragma once

#include "sparse/product/panel.h"

/* Multiplies the pairs that suit those. If there are any, `rest` is a new list of the others, and else it is
 * left as it is. */
status_t multiply_filled_pairs(panel_t* panel, list_t pairs, const matrix_t* c, list_t* rest);
