#include "library/result.h"

#include <stdarg.h>
#include <stdio.h>

void result_fail(result_t* result, state_t state, const char* format, ...) {
  if (result->state) return;
  result->state = state;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result->cause, sizeof result->cause, format, arguments);
  va_end(arguments);
}
