#include "observe/statistics.h"

#include "model/settings.h"
#include "util/numbers.h"
#include "util/registry.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char work[64];
  const char* kernel; /* by its address, since several have one name */
  uint64_t remark;    /* a hash */
} row_key_t;

typedef struct {
  row_key_t key;
  long long calls, entries;
  double flops;
  char kernel[64];
  char remark[512]; /* the origin of the parameters, or why the first call was declined */
} row_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registry_t rows = {.key_size = sizeof(row_key_t), .record_size = sizeof(row_t)};
static size_t nrows;

static void describe(row_t* row, const char* kernel, const char* params, const char* remark) {
  snprintf(row->kernel, sizeof row->kernel, "%s", kernel);
  snprintf(row->remark, sizeof row->remark, "%s", remark);
  if (params && settings()->verbose >= 2)
    say("%s runs on %s%s%s (%s)", row->key.work, row->kernel, *params ? " with " : "", params, row->remark);
}

static void count(const char* work, row_key_t key, const char* kernel, const char* params, const char* remark,
                  int entries, double flops) {
  strncpy(key.work, work, sizeof key.work - 1);
  pthread_mutex_lock(&lock);
  row_t* row = registry_find(&rows, &key);
  if (!row && (row = registry_add(&rows, &(row_t){.key = key}))) {
    describe(row, kernel, params, remark);
    nrows++;
  }
  if (row) {
    row->calls++;
    row->entries += max_int(entries, 0);
    row->flops += flops;
  }
  pthread_mutex_unlock(&lock);
}

void statistics_served(const char* work, const served_t* served, int entries, double flops) {
  const char* origin = served->origin ? served->origin : "-";
  const row_key_t key = {.kernel = served->kernel, .remark = hash_bytes(origin, strlen(origin))};
  count(work, key, served->kernel ? served->kernel : "cpu", served->params, origin, entries, flops);
}

void statistics_declined(const char* work, int entries) {
  /* Reasons that differ only in their numbers share a row. */
  row_key_t key = {0};
  for (const char* letter = failure_cause(); *letter; letter++)
    if (isalpha((unsigned char)*letter)) key.remark = 31 * key.remark + (unsigned char)*letter;
  count(work, key, "declined", NULL, failure_cause(), entries, 0);
}

/* Most flops first. */
static int compare(const void* left, const void* right) {
  const row_t *a = left, *b = right;
  return a->flops != b->flops ? (a->flops < b->flops) - (a->flops > b->flops)
                              : strverscmp(a->key.work, b->key.work);
}

static void print(const row_t* table) {
  char rank[24] = ""; /* on every line, since those of several ranks get mixed */
  if (settings()->rank >= 0) snprintf(rank, sizeof rank, "rank %d: ", settings()->rank);
  int work_width = 0, kernel_width = (int)strlen("kernel");
  double total = 0;
  for (const row_t* row = table; row < table + nrows; row++) {
    work_width = max_int(work_width, (int)strlen(row->key.work));
    kernel_width = max_int(kernel_width, (int)strlen(row->kernel));
    total += row->flops;
  }
  say("%s%-*s %9s %12s %10s %6s  %-*s  parameters", rank, work_width, "work", "calls", "entries", "flops",
      "share", kernel_width, "kernel");
  for (const row_t* row = table; row < table + nrows; row++)
    say("%s%-*s %9lld %12lld %10.4g %5.1f%%  %-*s  %s", rank, work_width, row->key.work, row->calls,
        row->entries, row->flops, total > 0 ? 100 * row->flops / total : 0, kernel_width, row->kernel,
        row->remark);
}

void statistics_print(void) {
  row_t* table = nrows ? malloc(nrows * sizeof *table) : NULL;
  if (table) {
    row_t* end = table;
    for (row_t* row = NULL; (row = registry_next(&rows, row));) *end++ = *row;
    qsort(table, nrows, sizeof *table, compare);
    print(table);
    free(table);
  }
  registry_clear(&rows);
  nrows = 0;
}
