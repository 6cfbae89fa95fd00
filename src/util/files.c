#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static status_t file_failure(const char* action, const char* path) {
  return fail(DBCSR_ACC_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
}

status_t folder_create(const char* path, mode_t mode) {
  char parent[PATH_MAX];
  snprintf(parent, sizeof parent, "%s", path);
  for (char* slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(parent, mode); /* what fails here shows below */
    *slash = '/';
  }
  return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : file_failure("create", path);
}

static bool write_all(int file, const char* data, size_t size) {
  while (size > 0) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file, data, size));
    if (written <= 0) return false;
    data += written;
    size -= written;
  }
  return fsync(file) == 0;
}

status_t file_publish(int folder, const char* name, const void* data, size_t size) {
  /* Process numbers repeat across the nodes of a cluster. */
  unsigned long long unique = 0;
  if (getrandom(&unique, sizeof unique, 0) < 0) return file_failure("name", name);
  char part[PATH_MAX + 32];
  snprintf(part, sizeof part, "%s.%016llx.part", name, unique);
  const int file = openat(folder, part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file < 0) return file_failure("write", name);
  const bool written = write_all(file, data, size);
  if (close(file) == 0 && written && renameat(folder, part, folder, name) == 0) return 0;
  const status_t status = file_failure("write", name);
  unlinkat(folder, part, 0);
  return status;
}
