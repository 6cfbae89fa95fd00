/* The arguments and input files of DBCSR's own benchmarks, so that scripts written for them keep working. */
#pragma once

#include "arguments/options.h"

/* `words` are the arguments that are no options: one run, or the name of a file of runs. */
void add_classic_runs(options_t* options, char** words, int nwords);
