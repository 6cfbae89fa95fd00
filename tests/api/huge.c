/* Single transfers of more than 4 GiB, of which two buffers exist at a time, and operands of 16 GiB. */
#include "problem.h"

#include <stdlib.h>
#include <string.h>

static const size_t SIZE = (size_t)4 * KIB * MIB + 6;

/* `bytes` begins at byte `first` of a pattern whose first `zeros` bytes were zeroed. */
static void check_bytes(const char* step, const unsigned char* bytes, size_t first, size_t count,
                        size_t zeros) {
  for (size_t at = first; at < first + count; at++)
    CHECK_THAT(bytes[at - first] == (at < zeros ? 0 : pattern(at)), "after %s, byte %zu is %d", step, at,
               bytes[at - first]);
}

static void check_in_pieces(const char* step, void* device, size_t zeros) {
  enum { PIECE = 16 * MIB };
  for (size_t first = 0; first < SIZE; first += PIECE) {
    const size_t count = SIZE - first < PIECE ? SIZE - first : PIECE;
    unsigned char* bytes = fetch(view_of(device, first), count, NULL);
    check_bytes(step, bytes, first, count, zeros);
    free(bytes);
  }
}

static void moves_more_than_4_gib(void) {
  start();
  void* source = new_device_or_skip(SIZE);
  unsigned char* host = new_pattern(SIZE);
  CHECK_OK(c_dbcsr_acc_memcpy_h2d(host, source, SIZE, NULL));
  memset(host, 0, SIZE);
  CHECK_OK(c_dbcsr_acc_memcpy_d2h(source, host, SIZE, NULL));
  check_bytes("the round trip", host, 0, SIZE, 0);
  free(host);

  void* target = new_device_or_skip(SIZE);
  CHECK_OK(c_dbcsr_acc_memcpy_d2d(source, target, SIZE, NULL));
  CHECK_OK(c_dbcsr_acc_memset_zero(source, 0, SIZE - 1, NULL));
  check_in_pieces("the copy", target, 0);
  check_in_pieces("zeroing", source, SIZE - 1);
  free_device(source), free_device(target);
}

/* Only the end of the arena is ever touched. */
static void multiplies_at_the_end_of_16_gib(void) {
  start();
  void* arena = new_device_or_skip((size_t)16 * KIB * MIB);
  for (int index = 0; index < NREGROUPED + NROUTES; index++) {
    recipe_t recipe = {F64, {5, 90}, {5, 13}, {5, 70}, .mixed = true, .size = 20};
    if (index < NREGROUPED) {
      recipe = regrouped_recipe(index);
    } else {
      recipe.route = index - NREGROUPED;
      recipe.zero_based = recipe.route == BOTH_ENTRIES;
    }
    recipe.arena = arena;
    recipe.arena_end = INT32_MAX;
    check_multiply_twice(recipe);
  }
  free_device(arena);
}

TEST_MAIN(CASE(moves_more_than_4_gib), CASE(multiplies_at_the_end_of_16_gib), CASE(finalizes))
