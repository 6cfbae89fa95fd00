#include "util/pages.h"

#include "util/numbers.h"
#include "util/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PIECE_BYTES = 16 << 20, MOST_HELPERS = 7 };

typedef struct {
  volatile char* memory;
  size_t size;
  atomic_size_t claimed;
} range_t;

static void* touch_pieces(void* shared) {
  range_t* range = shared;
  const size_t page = getpagesize();
  for (size_t start; (start = atomic_fetch_add(&range->claimed, PIECE_BYTES)) < range->size;)
    for (size_t place = start; place < start + PIECE_BYTES && place < range->size; place += page)
      range->memory[place] = 0;
  return NULL;
}

/* Helpers keep to the caller's cores, so that the pages are near it. */
static int callers_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void pages_touch(void* memory, size_t size) {
  static atomic_int callers;
  range_t range = {memory, size, 0};
  const int cores = callers_cores() / ++callers;
  const int wanted = min_int(cores - 1, clamp_int((double)size / PIECE_BYTES - 1, 0, MOST_HELPERS));
  pthread_t helpers[MOST_HELPERS];
  int started = 0;
  while (started < wanted && thread_start(&helpers[started], touch_pieces, &range)) started++;
  touch_pieces(&range);
  for (int i = 0; i < started; i++) pthread_join(helpers[i], NULL);
  callers--;
}
