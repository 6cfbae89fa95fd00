#include "common/messages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char* blamed_path;
static long blamed_line;

void blame_line(const char* path, long line) {
  blamed_path = path;
  blamed_line = line;
}

static void write_message(const char* format, va_list arguments) {
  fflush(stdout);
  fprintf(stderr, "%s: ", program_invocation_short_name);
  if (blamed_path) fprintf(stderr, "%s:%ld: ", blamed_path, blamed_line);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void complain(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_message(format, arguments);
  va_end(arguments);
}

void refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_message(format, arguments);
  va_end(arguments);
  exit(EXIT_REFUSED);
}

void require_success(int code) {
  if (code) exit(EXIT_REFUSED);
}

int flush_output(int status) {
  if (fflush(stdout) != 0 || ferror(stdout)) refuse("cannot write the output");
  return status;
}
