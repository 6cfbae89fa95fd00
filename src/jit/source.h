/* Assembles a kernel's source from macros and the texts of kernels/. */
#pragma once

#include "jit/family.h"

#include <stdio.h>

struct source {
  const recipe_t* recipe;
  const hardware_t* hardware;
  FILE* file;
  int threads; /* of a group */
};

/* The caller frees `text`. */
status_t source_assemble(const recipe_t* recipe, const hardware_t* hardware, char** text, int* threads);

/* A family defines its macros, then calls source_add_prelude, and then adds its texts. */
void source_define(source_t* source, const char* name, int value);
/* A compute unit is to hold `groups` groups of `threads` at once. */
void source_add_prelude(source_t* source, int threads, int groups);
void source_add(source_t* source, const char* text);
