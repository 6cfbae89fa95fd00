/* The file of DBCSR_ACC_TRACE, in the JSON array form of Chrome's Trace Event Format. Times are nanoseconds
 * of trace_now(). `args` are the members of a JSON object, or "". */
#pragma once

#include "util/status.h"

#include <stdint.h>

status_t trace_open(const char* path);
int64_t trace_now(void);

/* A slice of the calling thread. Both do nothing unless the file is open. */
void trace_begin(const char* name);
void trace_end(const char* args);

/* Makes a track that belongs to no thread. Its slices must come in order, and must not overlap. */
int trace_track(const char* name);
void trace_slice(int track, const char* name, int64_t start, int64_t duration, const char* args);

void trace_flush(void);
void trace_flush_at_exit(void);
