/* The first-use check of a multiplying kernel. */
#pragma once

#include "jit/trial.h"
#include "ops/tile/products.h"

/* Multiplies some entries of each of these shapes, in this format, with the layouts and the scaling that
 * `variant` names. In a format that says so for each entry, B has both layouts. */
status_t trial_of_products(const kernel_t* kernel, trial_t* trial, entry_format_t format, int variant,
                           const dims_t* shapes, int nshapes);
