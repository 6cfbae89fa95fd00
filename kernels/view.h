/* Where a tile lies in the blocks of A, B and C. */

/* What a tile needs of A; or of B, which the same words describe with its columns for rows. */
typedef struct {
  GLOBAL const element_t* buffer;
  int row_stride, depth_stride;
  int first_row; /* of the tile */
  int rows;      /* of the block, from there on */
  int sure_rows; /* as many as the compiler knows of; these need no test */
} operand_t;

typedef struct {
  int lane;
  int m; /* the distance between columns of C */
  operand_t a, b;
} view_t;

/* The block has `rows` x `depth` elements, and is cut into tiles of `tile_rows`. */
FUNCTION operand_t operand_of(GLOBAL const element_t* buffer, bool rows_adjacent, int rows, int depth,
                              int tile_rows, int first_row) {
  const bool tiles_are_full = FIXED_SHAPE && rows % tile_rows == 0;
  operand_t operand;
  operand.buffer = buffer;
  operand.row_stride = rows_adjacent ? 1 : depth;
  operand.depth_stride = rows_adjacent ? rows : 1;
  operand.first_row = first_row;
  operand.rows = tiles_are_full ? tile_rows : rows - first_row;
  operand.sure_rows = FIXED_SHAPE ? LAST_PIECE(rows, tile_rows) : 0;
  return operand;
}

/* A place in a tile, in elements from its corner: the lane's own part, and a constant one. */
typedef struct {
  bool inside; /* the block */
  unsigned own, common;
} place_t;

FUNCTION GLOBAL element_t* corner_of_tile(view_t view, GLOBAL element_t* c, unsigned start) {
  return c + (start + view.a.first_row + view.b.first_row * view.m);
}
