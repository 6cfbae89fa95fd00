#include "info/fill_cache.h"

#include "common/messages.h"
#include "common/words.h"
#include "library/node.h"
#include "workload/case.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SIZES = 32 };

typedef struct {
  int values[MOST_SIZES];
  int count;
} sizes_t;

static void add_size(sizes_t* sizes, const char* word) {
  const int size = parse_integer(word, "a block size", 1, DBCSR_ACC_MAX_DIM);
  for (int i = 0; i < sizes->count; i++)
    if (sizes->values[i] == size) return;
  if (sizes->count == MOST_SIZES) refuse("more than %d block sizes", MOST_SIZES);
  sizes->values[sizes->count++] = size;
}

static sizes_t parse_sizes(char** words, int nwords) {
  sizes_t sizes = {0};
  char* rest = NULL;
  for (int i = 0; i < nwords; i++)
    for (char* word = strtok_r(words[i], ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
      add_size(&sizes, word);
  if (!sizes.count) refuse("--fill-cache needs block sizes, such as 5 13 23");
  return sizes;
}

/* Stops at the first failure, which the library has explained. */
static bool compile_all(type_t type, const sizes_t* sizes) {
  const int count = sizes->count;
  atomic_bool failed = c_dbcsr_acc_prepare_generic(type) != 0;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < count * count * count; i++) {
    const int m = sizes->values[i / count / count], n = sizes->values[i / count % count];
    const int k = sizes->values[i % count];
    const bool transposes = m == sizes->values[0] && k <= MAX_KERNEL_DIM && n <= MAX_KERNEL_DIM;
    if (failed || c_dbcsr_acc_prepare_multiply(&(c_dbcsr_acc_shape_t){type, m, n, k, MAX_KERNEL_DIM}) ||
        (transposes && c_dbcsr_acc_prepare_transpose(type, k, n)))
      failed = true;
  }
  return !failed;
}

/* The library would quietly turn to the default folder, or go without a cache. */
static void require_fillable(const char* folder) {
  struct stat about;
  if (!strcasecmp(folder, "off")) refuse("DBCSR_ACC_CACHE is off: set it to the folder to fill");
  if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || access(folder, W_OK) != 0 || stat(folder, &about) != 0)
    refuse("cannot write to %s: %s", folder, strerror(errno));
  if (!S_ISDIR(about.st_mode)) refuse("%s is not a folder", folder);
  if (about.st_mode & S_IWOTH) refuse("%s is not trusted as a cache, since anyone can write to it", folder);
}

int fill_cache(type_t type, char** words, int nwords) {
  const sizes_t sizes = parse_sizes(words, nwords);
  const device_t device = device_chosen();
  if (strcmp(device.backend, "cpu") == 0)
    refuse("the cpu backend keeps no kernels on disk: fill the cache on a node with the GPU");
  const char* folder = variable("DBCSR_ACC_CACHE");
  if (folder) require_fillable(folder);
  session_t session = our_session();
  open_or_refuse(&session, &device);
  const bool compiled = compile_all(type, &sizes);
  session_close(&session);
  const int uncached = c_dbcsr_acc_uncached_kernels();
  if (uncached) complain("%d kernels could not be stored; DBCSR_ACC_VERBOSE=1 says why", uncached);
  if (!compiled || uncached) {
    complain("the cache is not complete");
    return EXIT_WRONG;
  }
  printf("Prepared %d %s shapes, their transposes and the generic kernels for %s (%s) in %s\n",
         sizes.count * sizes.count * sizes.count, type_name(type), device.info.name, device.backend,
         folder ? folder : "the default cache");
  return 0;
}
