#include "sparse/convert/view.h"

enum { CACHE_LINE = 64, LINES_AHEAD = 4 };

/* The columns of one side may lie far apart, and the processor does not foresee that. */
static void copy_columns(view_t from, view_t to, int64 m, int64 n, int64 size) {
  enum { COLUMNS_AHEAD = 16 };
  const int64 bytes = m * size, fetched = smaller(bytes, (int64)LINES_AHEAD * CACHE_LINE);
  for (int64 j = 0; j < n; j++) {
    for (int64 byte = 0; j + COLUMNS_AHEAD < n && byte < fetched; byte += CACHE_LINE) {
      __builtin_prefetch(from.data + (j + COLUMNS_AHEAD) * from.across * size + byte);
      __builtin_prefetch(to.data + (j + COLUMNS_AHEAD) * to.across * size + byte);
    }
    memcpy(to.data + j * to.across * size, from.data + j * from.across * size, bytes);
  }
}

/* Each size and direction is compiled apart, so that an element takes one load and one store. */
#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED void copy_along_row(char* in_array, char* in_packed, int64 m, int64 n, int64 size, bool packs) {
  for (int64 j = 0; j < n; j++, in_array += size, in_packed += m * size)
    memcpy(packs ? in_packed : in_array, packs ? in_array : in_packed, size);
}

/* For a row-major array. Taking a cache line of each row in turn, and fetching ahead, is about as fast as
 * memcpy. */
SPECIALIZED void transpose(view_t array, char* packed, int64 m, int64 n, int64 size, bool packs) {
  const int64 tile = CACHE_LINE / size, down = array.down * size;
  int64 j = 0;
  for (; j + tile <= n; j += tile)
    for (int64 i = 0; i < m; i++) {
      __builtin_prefetch(array.data + i * down + (j + LINES_AHEAD * tile) * size);
      __builtin_prefetch(packed + (j + LINES_AHEAD * tile) * m * size + i * CACHE_LINE);
      copy_along_row(array.data + i * down + j * size, packed + (i + j * m) * size, m, tile, size, packs);
    }
  for (int64 i = 0; j < n && i < m; i++)
    copy_along_row(array.data + i * down + j * size, packed + (i + j * m) * size, m, n - j, size, packs);
}

SPECIALIZED void copy(view_t array, char* packed, int64 m, int64 n, bool packs) {
  const int64 size = (int64)type_size(array.type);
  const view_t columns = {array.type, packed, 1, m};
  if (m == 0) return;
  if (array.across != 1)
    copy_columns(packs ? array : columns, packs ? columns : array, m, n, size);
  else if (size == sizeof(float))
    transpose(array, packed, m, n, sizeof(float), packs);
  else if (size == sizeof(double))
    transpose(array, packed, m, n, sizeof(double), packs);
  else
    transpose(array, packed, m, n, 2 * sizeof(double), packs);
}

void view_pack(view_t array, void* packed, int64 m, int64 n) { copy(array, packed, m, n, true); }

void view_unpack(const void* packed, view_t array, int64 m, int64 n) {
  copy(array, (char*)packed, m, n, false);
}
