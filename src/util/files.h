/* Files that many processes share, possibly over a network file system. */
#pragma once

#include "util/status.h"

#include <sys/types.h>

/* Makes the folder and its missing parents. */
status_t folder_create(const char* path, mode_t mode);

/* Writes `name`, relative to the open `folder` or AT_FDCWD, so that readers see the old file or the whole new
 * one. A writer that is killed leaves a file whose name ends in ".part". */
status_t file_publish(int folder, const char* name, const void* data, size_t size);
