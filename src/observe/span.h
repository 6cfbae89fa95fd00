/* A stretch of the calling thread's time, for profilers and the trace. Spans nest. */
#pragma once

#include "observe/ranges.h"
#include "observe/trace.h"

static inline int span_begin(const char* name) {
  trace_begin(name);
  return range_push(name);
}

/* `args` are as in trace.h. */
static inline int span_end(const char* args) {
  const int level = range_pop();
  trace_end(args);
  return level;
}
