#include "util/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL, ERROR_SIZE = 512 };

/* Of all failures, keeps the one that says most: a file that exists and does not load. */
static void* try_open(const char* file, char error[ERROR_SIZE]) {
  void* library = dlopen(file, OPEN_FLAGS);
  if (library) return library;
  const char* why = dlerror();
  if (!*error || strncmp(why, file, strlen(file)) != 0 || !strstr(why, "No such file"))
    snprintf(error, ERROR_SIZE, "%s", why);
  return NULL;
}

static void* open_under(const char* root, const char* folder, const char* file, char error[ERROR_SIZE]) {
  char pattern[2 * PATH_MAX];
  size_t length = 0;
  for (; *root && length < PATH_MAX; root++) {
    if (strchr("*?[\\", *root)) pattern[length++] = '\\';
    pattern[length++] = *root;
  }
  snprintf(pattern + length, sizeof pattern - length, "/%s/%s", folder, file);
  glob_t found;
  void* library = NULL;
  if (glob(pattern, 0, NULL, &found) == 0)
    for (size_t i = found.gl_pathc; i-- > 0 && !library;) library = try_open(found.gl_pathv[i], error);
  globfree(&found);
  return library;
}

status_t library_open(const library_search_t* search, void** library) {
  char error[ERROR_SIZE] = "";
  for (const char* const* variable = search->roots; variable && *variable; variable++) {
    const char* root = getenv(*variable);
    for (const char* const* file = search->files; root && *root && *file; file++)
      for (const char* const* folder = search->folders; *folder; folder++)
        if ((*library = open_under(root, *folder, *file, error))) return 0;
  }
  for (const char* const* file = search->files; *file; file++)
    if ((*library = try_open(*file, error))) return 0;
  if (!search->roots) return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s", error);
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s (searched under %s and on the loader path)", error,
              search->roots[0]);
}

status_t library_bind(void* library, const symbol_t* symbols, int count) {
  for (int i = 0; i < count; i++) {
    void* address = dlsym(library, symbols[i].name);
    if (!address)
      return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s is too old: it lacks %s", library_path(library),
                  symbols[i].name);
    memcpy(symbols[i].slot, &address, sizeof address);
  }
  return 0;
}

const char* library_path(void* library) {
  struct link_map* map = NULL;
  return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "?";
}

long long library_size(void* library) {
  struct stat file;
  return stat(library_path(library), &file) == 0 ? file.st_size : 0;
}

void* library_open_beside(void* library, const char* file) {
  const char* own = library_path(library);
  const char* slash = strrchr(own, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, file);
  return dlopen(path, OPEN_FLAGS);
}
