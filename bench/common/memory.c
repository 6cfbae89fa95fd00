#include "common/memory.h"

#include "common/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* require_memory(void* memory, size_t bytes) {
  if (!memory) refuse("out of host memory: asked for %zu bytes", bytes);
  return memory;
}

void* allocate(size_t count, size_t size) { return require_memory(calloc(count + 1, size), count * size); }

void* resize(void* memory, size_t count, size_t size) {
  return require_memory(realloc(memory, count * size), count * size);
}

void* duplicate(const void* memory, size_t count, size_t size) {
  return memcpy(allocate(count, size), memory, count * size);
}

char* format_text(const char* format, ...) {
  char* text = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) refuse("out of host memory");
  return text;
}
