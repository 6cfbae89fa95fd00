#include "buffers.h"

#include "failure.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { KEPT = 3 }; /* what was received of A, and what is sent and received of B */

typedef struct {
  char* memory;
  size_t bytes;
  bool is_used;
} kept_t;

static kept_t kept[KEPT];

void ask_for_huge_pages(char* memory, size_t bytes) {
  enum { HUGE_PAGE = 2 << 20 };
  const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
  if (bytes >= skipped + HUGE_PAGE)
    madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* The smallest that is large enough, or else the largest. NULL if all are in use. */
static kept_t* best_for(size_t bytes) {
  kept_t* best = NULL;
  for (kept_t* buffer = kept; buffer < kept + KEPT; buffer++) {
    if (buffer->is_used) continue;
    if (!best || (best->bytes < bytes ? buffer->bytes > best->bytes
                                      : buffer->bytes >= bytes && buffer->bytes < best->bytes))
      best = buffer;
  }
  return best;
}

static void discard(kept_t* buffer) {
  free(buffer->memory);
  *buffer = (kept_t){0};
}

void* attempt_buffer(size_t bytes) {
  enum { HEADROOM = 4, GRAIN = 4096 }; /* panels differ, and grow from call to call */
  kept_t* buffer = best_for(bytes);
  if (!buffer || has_failed()) return attempt_raw_allocation(bytes);
  if (!buffer->memory || buffer->bytes < bytes) {
    discard(buffer);
    bytes = ((bytes + bytes / HEADROOM) / GRAIN + 1) * GRAIN;
    char* memory = attempt_raw_allocation(bytes);
    if (!memory) return NULL;
    ask_for_huge_pages(memory, bytes);
    *buffer = (kept_t){.memory = memory, .bytes = bytes};
  }
  buffer->is_used = true;
  return buffer->memory;
}

void buffer_release(void* memory) {
  kept_t* buffer = kept;
  while (buffer < kept + KEPT && buffer->memory != memory) buffer++;
  if (buffer < kept + KEPT)
    buffer->is_used = false;
  else
    free(memory);
}

void buffers_end_call(bool has_succeeded) {
  enum { MOST_BYTES = 16 << 20 };
  for (kept_t* buffer = kept; buffer < kept + KEPT; buffer++)
    if (!has_succeeded || buffer->bytes > MOST_BYTES) discard(buffer);
}
