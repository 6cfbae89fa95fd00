/* Random numbers that are the same on every machine. */
#pragma once

#include <stdint.h>

/* Number `index` of the SplitMix64 sequence: any thread or process can make any part of the data. */
static inline uint64_t random_bits(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

static inline int random_below(uint64_t* state, int limit) { return (int)(random_bits((*state)++) % limit); }

/* Uniform in [-1, 1], with every bit of the mantissa in use. */
static inline double random_value(uint64_t index) { return (double)(int64_t)random_bits(index) * 0x1p-63; }
