/* Any product as a series of real ones on tiles: complex, scaled, with a transposed A, or large. */
#pragma once

#include "model/batch.h"

/* The tiles depend on the product alone, so the result does not depend on the threads that share them. */
void tiled_product_run(const batch_t* batch, const product_t* product, void* scratch);
