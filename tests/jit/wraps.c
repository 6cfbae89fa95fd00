#include "wraps.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

bool (*on_allocation)(const char* function), (*on_file_call)(const char* function);

static bool fails(bool (*hook)(const char*), const char* function, int error) {
  if (!hook || !hook(function)) return false;
  errno = error;
  return true;
}

/* meson.build lists the same names. */
#define WRAP(hook, error, failure, type, name, parameters, ...)                                              \
  type __real_##name parameters;                                                                             \
  type __wrap_##name parameters { return fails(hook, #name, error) ? (failure) : __real_##name(__VA_ARGS__); }
#define ALLOCATION(...) WRAP(on_allocation, ENOMEM, __VA_ARGS__)
#define FILE_CALL(...) WRAP(on_file_call, EIO, -1, __VA_ARGS__)

// clang-format off
ALLOCATION(NULL, void*, malloc, (size_t size), size)
ALLOCATION(NULL, void*, calloc, (size_t count, size_t size), count, size)
ALLOCATION(NULL, void*, realloc, (void* old, size_t size), old, size)
ALLOCATION(NULL, char*, strdup, (const char* text), text)
ALLOCATION(NULL, void*, tsearch, (void* key, void* root, void* compare), key, root, compare)
ALLOCATION(MAP_FAILED, void*, mmap64, (void* at, size_t size, int access, int flags, int file, off_t offset),
           at, size, access, flags, file, offset)
ALLOCATION(EAGAIN, int, pthread_create, (void* thread, void* attributes, void* body, void* argument),
           thread, attributes, body, argument)
FILE_CALL(int, access, (const char* path, int mode), path, mode)
FILE_CALL(int, mkdir, (const char* path, mode_t mode), path, mode)
FILE_CALL(int, open64, (const char* path, int flags, mode_t mode), path, flags, mode)
FILE_CALL(int, openat64, (int folder, const char* name, int flags, mode_t mode), folder, name, flags, mode)
FILE_CALL(int, fstat64, (int file, void* about), file, about)
FILE_CALL(int, fstatat64, (int folder, const char* name, void* about, int flags), folder, name, about, flags)
FILE_CALL(int, scandirat64, (int folder, const char* name, void* list, void* filter, void* order),
          folder, name, list, filter, order)
FILE_CALL(ssize_t, read, (int file, void* data, size_t size), file, data, size)
FILE_CALL(int, fsync, (int file), file)
FILE_CALL(int, renameat, (int from, const char* old, int to, const char* name), from, old, to, name)
// clang-format on

ssize_t __real_write(int file, const void* data, size_t size);
ssize_t __wrap_write(int file, const void* data, size_t size) {
  if (!on_file_call) return __real_write(file, data, size);
  const ssize_t written = __real_write(file, data, (size + 1) / 2);
  if (fails(on_file_call, "write", ENOSPC)) return -1;
  return written + __real_write(file, (const char*)data + written, size - written);
}

static int format_unless_failing(char** text, const char* format, va_list arguments) {
  return fails(on_allocation, "asprintf", ENOMEM) ? -1 : vasprintf(text, format, arguments);
}

int __wrap_asprintf(char** text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = format_unless_failing(text, format, arguments);
  va_end(arguments);
  return length;
}

/* Its name under _FORTIFY_SOURCE, which Ubuntu's compiler sets. */
int __wrap___asprintf_chk(char** text, int level, const char* format, ...) {
  (void)level;
  va_list arguments;
  va_start(arguments, format);
  const int length = format_unless_failing(text, format, arguments);
  va_end(arguments);
  return length;
}
