/* What the mixed kernel does with tiles of one form. */

#if BY_COPY
/* Goes through local memory one column of fragments at a time, so that neighbouring lanes add to neighbouring
 * elements. */
FUNCTION void update_by_columns(const tile_t* tile, window_t window, GLOBAL element_t* corner,
                                LOCAL REAL* copy) {
  const window_t whole_tile = {window.lane, 2 * TILE_ROWS, 2 * TILE_COLUMNS, TILE_ROWS + COPY_PADDING};
  const unsigned height = MIN(window.rows, TILE_ROWS) * PARTS;
  const unsigned gap_in_copy = whole_tile.stride * PARTS - height;
  const unsigned gap_in_c = window.stride * PARTS - height;
  /* Multiplying by this and shifting divides the few hundred places of a column of fragments exactly. */
  const unsigned inverse = (unsigned)(1048576.0F / height) + 2;
  UNROLLED (j, TILE_N) {
    const int first_column = j * FRAGMENT_N;
    if (j > 0 && first_column >= window.columns) break;
    team_barrier();
    copy_sums(tile, whole_tile, j, copy - first_column * whole_tile.stride * PARTS);
    team_barrier();
    GLOBAL REAL* target = (GLOBAL REAL*)(corner + first_column * window.stride);
    const unsigned count = MIN(window.columns - first_column, FRAGMENT_N) * height;
    _Pragma("unroll 1") for (unsigned first = 0; first < count; first += LANES) {
      const unsigned at = first + window.lane;
      const unsigned column = at * inverse >> 20;
      if (at < count) add_atomically(target + (at + column * gap_in_c), copy[at + column * gap_in_copy]);
    }
  }
}
#endif

/* Gives whether the entry reaches the piece's range along k. */
FUNCTION bool add_product(tile_t* tile, team_t team, entry_t entry, piece_t piece) {
  line_t rows[TILE_M], columns[TILE_N];
  UNROLLED (i, TILE_M)
    rows[i] = line_of(team.a, entry.a, !A_TRANSPOSED, entry.m, entry.k,
                      piece.row + i * FRAGMENT_M + a_row(team.lane));
  UNROLLED (j, TILE_N)
    columns[j] = line_of(team.b, entry.b, entry.b_transposed, entry.n, entry.k,
                         piece.column + j * FRAGMENT_N + b_column(team.lane));
  const int end = MIN(entry.k, piece.end_depth);
  _Pragma("unroll 1") for (int first = piece.first_depth; first < end; first += CHUNK_DEPTH) {
    chunk_t chunk;
    UNROLLED (d, DEPTH) {
      const int depth = first + d * FRAGMENT_K + lane_depth(team.lane);
      UNROLLED (i, TILE_M) chunk.a[d][i] = load_from_line(rows[i], depth, end);
      UNROLLED (j, TILE_N) chunk.b[d][j] = load_from_line(columns[j], depth, end);
    }
    const int steps = CEIL_DIV((unsigned)(end - first), FRAGMENT_K);
    multiply_chunk(tile, team.lane, &chunk, MAX(steps, 1));
  }
  return piece.first_depth < end;
}

/* Multiplies a piece of the run that begins with `head`, which is entry number `first`. Gives the run's end.
 */
FUNCTION int IN_FORM(multiply_piece)(team_t team, entry_t head, int first, piece_t piece) {
  tile_t tile;
  clear_tile(&tile);
  bool any_product = false;
  entry_t entry = head;
  int next = first;
  _Pragma("unroll 1") do {
    any_product |= add_product(&tile, team, entry, piece);
    if (++next == team.end) break;
    entry = entry_at(team.entries, next);
  }
  while (entry.c == head.c && entry.m == head.m && entry.n == head.n)
    ;
  if (!any_product) return next;

  /* A complex product with 1 would turn an infinity into NaN. */
  if (PARTS == 1 || team.alpha_real != 1 || team.alpha_imaginary != 0)
    scale_tile(&tile, team.alpha_real, team.alpha_imaginary);
  const window_t window = {team.lane, head.m - piece.row, head.n - piece.column, head.m};
  GLOBAL element_t* corner = team.c + (head.c + piece.row + piece.column * head.m);
#if BY_COPY
  update_by_columns(&tile, window, corner, team.copy);
#else
  update_directly(&tile, window, corner);
#endif
  return next;
}
