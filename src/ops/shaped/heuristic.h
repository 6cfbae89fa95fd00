/* Parameters of the shaped kernel without a table. */
#pragma once

#include "jit/family.h"

/* The family's choose_params. */
params_t heuristic_params(const recipe_t* recipe, const hardware_t* hardware, stack_kind_t kind);
/* The family's list_leaner. */
int heuristic_leaner(const recipe_t* recipe, const hardware_t* hardware, size_t spilled_bytes,
                     params_t* leaner);
