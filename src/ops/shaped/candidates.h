/* The parameters of the shaped kernel that the tuner is offered. */
#pragma once

#include "jit/family.h"

/* The family's list_candidates. */
void candidates_visit(const recipe_t* recipe, const hardware_t* hardware, candidate_visitor_t visit,
                      void* context);
