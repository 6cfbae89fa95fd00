#pragma once

#include "common/types.h"

/* Compiles every kernel that the shapes in `words` need, and gives the exit status. */
int fill_cache(type_t type, char** words, int nwords);
