/* The options that name synthetic stacks. Each function adds to options->cases, or refuses. */
#pragma once

#include "arguments/options.h"

void add_synthetic_table(options_t* options);
/* [TYPE:]MxNxK[@COUNT], separated by commas or blanks; transposes have no K. */
void add_shapes(options_t* options, const char* list);
void add_random_shapes(options_t* options, int count);
void add_cold_stacks(options_t* options);

/* Splits "MxNxK" in place into at most `most` words, and gives their number. */
int split_dimensions(char* text, char** words, int most);
