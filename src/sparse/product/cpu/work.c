#include "sparse/product/cpu/work.h"

#include <math.h>

void find_places(const panel_t* panel, int side, super_t super, places_t* places) {
  const operands_view_t* operands = &panel->operands;
  const segment_t* segment = (side == SIDE_A ? operands->a : operands->b).segments + super.first_segment;
  const wide_t* keys = side == SIDE_A ? operands->a_needs : operands->b_norms;
  memset(places->elements, -1, sizeof places->elements);
  for (int column = 0; column < STRIP; column++)
    for (int row = 0; row < STRIP; row++)
      places->keys.of[column][row] = side == SIDE_A ? INFINITY : -INFINITY;
  FOR_BITS(rows, super.rows) {
    const int row = __builtin_ctz(rows);
    int rank = 0;
    FOR_BITS(columns, segment->columns) {
      places->keys.of[__builtin_ctz(columns)][row] = keys ? (double)keys[segment->first_block + rank] : 0;
      places->elements[__builtin_ctz(columns)][row] = segment->first_element + rank++ * super.m * super.n;
    }
    segment++;
  }
}
