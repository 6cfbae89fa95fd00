#include "backend/backend.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void probe_note(probe_t* probe, const char* format, ...) {
  char line[sizeof probe->libraries / 4];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  const size_t used = strlen(probe->libraries);
  snprintf(probe->libraries + used, sizeof probe->libraries - used, "%s%s", used ? "\n" : "", line);
}
