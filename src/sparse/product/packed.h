/* The dense and the direct method on a device, which both multiply packed superblocks. */
#pragma once

#include "sparse/product/numeric.h"

/* Gives 0 if the method does not suit the panel, or if its kernel is not ready, which is then asked for.
 * Otherwise it sets the method's plan, and gives a factor for its cost of a flop. */
int packed_offer(numeric_t* numeric, int method);
status_t packed_multiply(const numeric_t* numeric, int method);
