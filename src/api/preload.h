/* How acc_run learns whether anything that it started called the library.
 *
 * It creates an empty file in memory, the marker, and names it in the environment as /proc/PID/fd/NUMBER. The
 * program keeps that PID, and its descendants can reach the marker even if they have closed their
 * descriptors. */
#pragma once

#include "model/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARKER_VARIABLE "ACC_RUN_MARKER"
#define MARKER_NAME "acc_run"

/* NULL if there is no marker. A variable that has come from another node may lead to some other file. */
static inline const char* marker_path(void) {
  static const char expected[] = "/memfd:" MARKER_NAME " (deleted)";
  char target[sizeof expected] = "";
  const char* path = getenv(MARKER_VARIABLE);
  if (!path || readlink(path, target, sizeof target) < 0) return NULL;
  return memcmp(target, expected, sizeof expected) == 0 ? path : NULL;
}

/* Keeps the process that acc_run started from saying that the library was never called. */
static inline bool marker_set(void) {
  const char* path = marker_path();
  return path && truncate(path, 1) == 0;
}

static inline bool is_first_rank(void) { return settings()->rank <= 0; }
