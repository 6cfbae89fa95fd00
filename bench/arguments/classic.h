/* The arguments and input files of DBCSR's own benchmarks, so that scripts written for them keep working. */
#pragma once

#include "arguments/options.h"

/* `words` are the arguments that are no options: one run, a file of runs, or shapes in another form. */
void add_classic_runs(options_t* options, const char* const* words, int nwords);
