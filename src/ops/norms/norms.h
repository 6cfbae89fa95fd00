/* The sum of squares of each block. Its kernel takes a norms_t. */
#pragma once

#include "jit/family.h"
#include "observe/served.h"

extern const family_t norms_family;

recipe_t norms_recipe(void);
status_t norms_run(stream_t* stream, const norms_t* work, served_t* served);
