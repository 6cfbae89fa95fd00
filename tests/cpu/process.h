/* What the tests see of their own process. */
#pragma once

#include "harness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_WORKERS = 64 };

/* Gives the number of the backend's workers, and their thread IDs. */
static inline int list_workers(pid_t workers[MOST_WORKERS]) {
  DIR* tasks = opendir("/proc/self/task");
  CHECK(tasks);
  int count = 0;
  for (const struct dirent* task; (task = readdir(tasks)) && count < MOST_WORKERS;) {
    char path[300], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
    FILE* file = fopen(path, "r");
    if (!file) continue;
    if (fgets(name, sizeof name, file) && strcmp(name, "dbcsr_acc cpu\n") == 0)
      workers[count++] = (pid_t)strtol(task->d_name, NULL, 10);
    fclose(file);
  }
  closedir(tasks);
  return count;
}

static inline int count_workers(void) {
  pid_t workers[MOST_WORKERS];
  return list_workers(workers);
}

/* Enough work for four threads. */
#define SHARED_STACK ((recipe_t){.type = F64, .m = {23}, .n = {22}, .k = {21}, .size = 1000, .run = 10})
