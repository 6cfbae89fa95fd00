/* Named ranges for NVIDIA's and AMD's profilers. Without a profiler, all of these do nothing. */
#pragma once

#include <stdbool.h>

bool ranges_wanted(void);

/* These give the profiler's result, or 0. */
int range_push(const char* name);
int range_pop(void);

void range_name_thread(const char* name);
/* `stream` is the handle of the backend with this name. */
void range_name_stream(const char* backend, void* stream, const char* name);
