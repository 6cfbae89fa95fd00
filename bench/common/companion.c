#include "common/companion.h"

#include "common/memory.h"
#include "common/messages.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char* companion_path(const char* installed, const char* built) {
  char* program = realpath("/proc/self/exe", NULL);
  if (!program) refuse("cannot find this program's folder: %s", strerror(errno));
  const char* folder = dirname(program);
  char* path = format_text("%s/%s", folder, installed);
  if (access(path, F_OK) != 0) {
    free(path);
    path = format_text("%s/%s", folder, built);
  }
  if (access(path, F_OK) != 0) refuse("%s/%s is missing: the installation is incomplete", folder, installed);
  free(program);
  return path;
}
