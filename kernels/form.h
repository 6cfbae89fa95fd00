/* What the mixed kernel does with tiles of one form. */

#if COPY_BYTES
/* Goes through local memory one column of fragments at a time, so that neighbouring lanes add to neighbouring
 * elements. */
FUNCTION void update_by_columns(const tile_t* tile, view_t view, GLOBAL element_t* corner, LOCAL REAL* copy) {
  const int rows = MIN(view.a.rows, TILE_ROWS);
  const int padding = rows % 8 ? 0 : COPY_PADDING; /* spreads a row over the banks */
  const int stride = rows + padding;
  /* Multiplying by this and shifting divides the few hundred places of a column of fragments exactly. */
  const unsigned inverse = (unsigned)(1048576.0F / (rows * PARTS)) + 2;
  UNROLLED (j, TILE_N) {
    const int first_column = j * FRAGMENT_N;
    if (j > 0 && first_column >= view.b.rows) break;
    team_barrier();
    copy_sums(tile, view, j, copy - first_column * stride * PARTS, stride);
    team_barrier();
    GLOBAL REAL* target = (GLOBAL REAL*)(corner + first_column * view.m);
    const unsigned count = MIN(view.b.rows - first_column, FRAGMENT_N) * rows * PARTS;
    _Pragma("unroll 1") for (unsigned at = view.lane; at < count; at += LANES) {
      const unsigned column = at * inverse >> 20;
      add_atomically(target + (at + column * (view.m - rows) * PARTS), copy[at + column * padding * PARTS]);
    }
  }
}
#endif

/* Adds slice number `slice` of `slices` along k to the tile at `row` and `column`. Gives whether there was
 * any. */
FUNCTION bool multiply_entry(tile_t* tile, team_t team, entry_t entry, int row, int column, int slice,
                             int slices) {
  int first = 0, end = entry.k;
  if (slices > 1) {
    const int depth = MAX(CEIL_DIV(entry.k, slices), LEAST_SLICE);
    first = slice * depth;
    end = MIN(first + depth, entry.k);
  }
  view_t view;
  view.lane = team.lane;
  view.a = operand_of(team.a, !team.a_transposed, entry.m, entry.k, TILE_ROWS, row);
  view.b = operand_of(team.b, entry.b_transposed, entry.n, entry.k, TILE_COLUMNS, column);
  _Pragma("unroll 1") for (int depth = first; depth < end; depth += CHUNK_DEPTH) {
    chunk_t chunk;
    load_chunk(&chunk, view, entry.a + depth * view.a.depth_stride, entry.b + depth * view.b.depth_stride, 0,
               end - depth, 0);
    multiply_chunk(tile, team.lane, &chunk, CEIL_DIV((unsigned)(end - depth), FRAGMENT_K));
  }
  return first < end;
}

/* Multiplies the team's share of the run that begins with `head`, which is entry number `first`. Gives the
 * number of the next entry to look at. */
FUNCTION int IN_FORM(multiply_run)(team_t team, entry_t head, int first) {
  const unsigned tiles_down = CEIL_DIV((unsigned)head.m, TILE_ROWS);
  const unsigned tiles = tiles_down * CEIL_DIV((unsigned)head.n, TILE_COLUMNS);
  /* With more teams than tiles, several share a tile along k. */
  unsigned tile_index = team.share, slice = 0, slices = 1;
  if (!REPRODUCIBLE && team.shares >= 2 * tiles) {
    slices = team.shares / tiles;
    slice = team.share % slices;
    tile_index = team.share / slices;
  }
  int next = first + 1;
  _Pragma("unroll 1") for (; tile_index < tiles; tile_index += team.shares) {
    int row = tile_index * TILE_ROWS, column = 0;
    if (tile_index >= tiles_down) {
      row = tile_index % tiles_down * TILE_ROWS;
      column = tile_index / tiles_down * TILE_COLUMNS;
    }
    tile_t tile;
    clear_tile(&tile);
    bool any_product = false;
    entry_t entry = head;
    _Pragma("unroll 1") for (next = first + 1;; next++) {
      any_product |= multiply_entry(&tile, team, entry, row, column, slice, slices);
      if (!team.has_runs || next == team.end) break;
      entry = read_entry(team, next);
      if (entry.c != head.c || entry.m != head.m || entry.n != head.n) break;
    }
    if (!any_product) continue;

    if (PARTS == 1 || team.alpha_real != 1 || team.alpha_imaginary != 0)
      scale_tile(&tile, team.alpha_real, team.alpha_imaginary);
    view_t view;
    view.lane = team.lane;
    view.m = head.m;
    view.a = operand_of(team.a, true, head.m, 0, TILE_ROWS, row);
    view.b = operand_of(team.b, true, head.n, 0, TILE_COLUMNS, column);
#if COPY_BYTES
    update_by_columns(&tile, view, corner_of_tile(view, team.c, head.c), team.copy);
#else
    update_directly(&tile, view, corner_of_tile(view, team.c, head.c));
#endif
  }
  return next;
}
