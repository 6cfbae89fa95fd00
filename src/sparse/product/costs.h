/* The costs from which a product on a GPU chooses its methods. */
#pragma once

#include "sparse/matrix/matrix.h"

costs_t costs_in_force(const engine_t* engine);
