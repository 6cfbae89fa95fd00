#include "plan/pack.h"

#include "util/numbers.h"

#include <string.h>
#ifdef __x86_64__
#  include <immintrin.h>
#endif

typedef struct {
  uint16_t k, m_and_n;
  int a, b, c;
} narrow_t;
_Static_assert(sizeof(narrow_t) == NARROW_BYTES && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "an entry from k to c must lie as a record does");

typedef struct {
  int a, b, c, m, n, k, first_team, teams;
} wide_t;

int generic_teams(int m, int n, int k) {
  enum { TILE = 16 };
  return ceil_div(m, TILE) * ceil_div(n, TILE) * ceil_div(k, NARROW_DEPTH);
}

static bool is_wide(const entry_t* entry) {
  return entry->m > NARROW_SIDE || entry->n > NARROW_SIDE || entry->k > NARROW_DEPTH;
}

/* Nearly every stack has only valid, narrow entries. The loop over them bounds the cost of a call, so it does
 * not branch, and handles several numbers at once. */
enum { AHEAD = 128 }; /* entries prefetched */

static bool pack_portably(const entry_t* entries, int size, narrow_t* records) {
  typedef unsigned vector_t __attribute__((vector_size(NARROW_BYTES)));
  const uint64_t each = 0x100000001;
  vector_t bits = {0}, bits_less_one = {0};
  uint64_t side_bits = 0;
#pragma GCC unroll 4
  for (int i = 0; i < size; i++) {
    __builtin_prefetch(&entries[i] + AHEAD);
    vector_t k_a_b_c;
    uint64_t sides = 0;
    memcpy(&k_a_b_c, &entries[i].k, sizeof k_a_b_c);
    memcpy(&sides, &entries[i], sizeof sides);
    memcpy(&records[i], &k_a_b_c, sizeof k_a_b_c);
    records[i].m_and_n = (uint16_t)(sides | sides >> 24);
    bits |= k_a_b_c;
    bits_less_one |= k_a_b_c - 1;
    side_bits |= sides - each;
  }
  bits |= bits_less_one;
  return !(side_bits & ~(each * (NARROW_SIDE - 1))) && bits_less_one[0] < NARROW_DEPTH &&
         (bits[1] | bits[2] | bits[3]) >> 31 == 0;
}

#ifdef __x86_64__
/* Takes half the instructions, but reads 4 bytes past the last entry. */
__attribute__((target("avx2"))) static bool pack_with_avx2(const entry_t* entries, int size,
                                                           narrow_t* records) {
  const __m128i k_m_n = _mm_setr_epi8(8, 9, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  __m256i least = _mm256_set1_epi32(1), most = least;
#  pragma GCC unroll 4
  for (int i = 0; i < size; i++) {
    __builtin_prefetch(&entries[i] + AHEAD);
    const __m256i entry = _mm256_loadu_si256((const void*)&entries[i]);
    const __m128i k_a_b_c = _mm_loadu_si128((const void*)&entries[i].k);
    const __m128i shape = _mm_shuffle_epi8(_mm256_castsi256_si128(entry), k_m_n);
    _mm_storeu_si128((void*)&records[i], _mm_blend_epi32(k_a_b_c, shape, 1));
    least = _mm256_min_epi32(least, entry);
    most = _mm256_max_epi32(most, entry);
  }
  entry_t low, high;
  memcpy(&low, &least, sizeof low);
  memcpy(&high, &most, sizeof high);
  return low.m > 0 && low.n > 0 && low.k > 0 && low.a > 0 && low.b > 0 && low.c > 0 && !is_wide(&high);
}
#endif

static bool pack_if_all_narrow(const entry_t* entries, int size, narrow_t* records) {
#ifdef __x86_64__
  if (size > 1 && __builtin_cpu_supports("avx2"))
    return pack_with_avx2(entries, size - 1, records) &&
           pack_portably(entries + size - 1, 1, records + size - 1);
#endif
  return pack_portably(entries, size, records);
}

status_t pack_entries(const entry_t* entries, int size, void* records, mixed_stack_t* stack) {
  enum { MOST_EXTRA_TEAMS = 1 << 20 };
  *stack = (mixed_stack_t){records, size, 0, 0};
  if (pack_if_all_narrow(entries, size, records)) return 0;

  double wanted_teams = 0;
  for (int i = 0; i < size; i++) {
    const entry_t* entry = &entries[i];
    TRY(entry_check(entry, i));
    if (entry_is_empty(entry) || !is_wide(entry)) continue;
    stack->nwide++;
    wanted_teams += generic_teams(entry->m, entry->n, entry->k);
  }
  const double share = wanted_teams > MOST_EXTRA_TEAMS ? MOST_EXTRA_TEAMS / wanted_teams : 1;
  wide_t* wide = records;
  narrow_t* narrow = (narrow_t*)(wide + stack->nwide);
  stack->nnarrow = 0;
  for (const entry_t* entry = entries; entry < entries + size; entry++) {
    if (entry_is_empty(entry)) continue;
    if (is_wide(entry)) {
      const int teams = max_int(1, (int)(share * generic_teams(entry->m, entry->n, entry->k)));
      *wide++ =
          (wide_t){entry->a, entry->b, entry->c, entry->m, entry->n, entry->k, stack->wide_teams, teams};
      stack->wide_teams += teams;
    } else {
      pack_portably(entry, 1, &narrow[stack->nnarrow++]);
    }
  }
  return 0;
}
