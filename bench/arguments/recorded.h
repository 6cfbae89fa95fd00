/* The options that name stack files. Each function adds to options->cases, or refuses. */
#pragma once

#include "arguments/options.h"

case_t* add_stack_file(options_t* options, const char* path);
void add_suite(options_t* options);
/* Names of sets, separated by commas. */
void add_sets(options_t* options, const char* names);
