/* Small arithmetic, and the clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int min_int(int a, int b) { return a < b ? a : b; }
static inline int max_int(int a, int b) { return a > b ? a : b; }
static inline int ceil_div(int a, int b) { return (a + b - 1) / b; }
/* The size of the fewest equal pieces, none above `most`, that cover `total`. */
static inline int even_piece(int total, int most) { return ceil_div(total, ceil_div(total, most)); }
static inline int clamp_int(double value, int least, int most) {
  return value < least ? least : value > most ? most : (int)value;
}

/* FNV-1a. */
static inline uint64_t hash_bytes(const void* data, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char*)data)[i]) * 0x100000001b3;
  return hash;
}

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
