#pragma once

#include "common/types.h"

/* Compiles every kernel that matrices with the block sizes in `words` need, and gives the exit status. */
int fill_cache(type_t type, char** words, int nwords);
