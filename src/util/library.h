/* Opening vendor libraries at run time. They stay open: several crash if closed. */
#pragma once

#include "util/status.h"

typedef struct {
  const char* name;
  void* slot; /* address of the function pointer to fill */
} symbol_t;

typedef struct {
  const char* const* files;   /* in order of preference */
  const char* const* roots;   /* environment variables that name an installation */
  const char* const* folders; /* patterns below a root */
} library_search_t;           /* all NULL-terminated; the last two may be NULL */

/* Looks under the roots, since the user named them, and then on the loader path. */
status_t library_open(const library_search_t* search, void** library);
status_t library_bind(void* library, const symbol_t* symbols, int count);
const char* library_path(void* library);
/* Of its file, in bytes. */
long long library_size(void* library);
/* Opens `file` from the folder of `library`, or gives NULL. */
void* library_open_beside(void* library, const char* file);
