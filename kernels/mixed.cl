/* Multiplies entries of any shapes. A team takes a stretch of `stretch` entries, and gives each run the form
 * of tile that suits it. Where there are large blocks or few entries, `shares` teams take the same stretch,
 * and share out its tiles. */
#define TEAMS (THREADS / LANES)

FUNCTION int multiply_piece(team_t team, entry_t head, int first, piece_t piece) {
#define MULTIPLY_IF_CHOSEN(tile_m, tile_n)                                                                   \
  if (head.tile == TILE_NUMBER(tile_m, tile_n))                                                              \
    return FORM_NAME(multiply_piece, tile_m, tile_n)(team, head, first, piece);
  EACH_TILE(MULTIPLY_IF_CHOSEN)
  return first + 1;
}

/* Multiplies one share of the run that begins with entry `first`. Gives the next entry to look at. */
FUNCTION int multiply_run(team_t team, int first, unsigned share, unsigned shares) {
  const entry_t head = entry_at(team.entries, first);
  int next = first + 1;
  if (!head.tile) return next;
  const unsigned tile_rows = head.tile / 16 * FRAGMENT_M;
  const unsigned tile_columns = head.tile % 16 * FRAGMENT_N;
  piece_t piece = {0, 0, 0, MOST_DEPTH};
  unsigned tile_index = share, tiles_down = 0;
  if (shares > 1) {
    if (share > 0 && head.m <= tile_rows && head.n <= tile_columns && team.entries.k <= LEAST_SLICE)
      return next;
    tiles_down = CEIL_DIV(head.m, tile_rows);
    /* With more teams than tiles, several share a tile along k. The last takes all that remains. */
    const unsigned slices = shares / (tiles_down * CEIL_DIV(head.n, tile_columns));
    if (!REPRODUCIBLE && slices > 1 && team.entries.k > LEAST_SLICE) {
      const unsigned slice = share % slices;
      const int depth = MAX(CEIL_DIV(team.entries.k, slices), LEAST_SLICE);
      piece.first_depth = slice * depth;
      if (slice + 1 < slices) piece.end_depth = piece.first_depth + depth;
      tile_index = share / slices;
      if (head.k <= piece.first_depth) return next;
    }
    piece.row = tile_index % tiles_down * tile_rows;
    piece.column = tile_index / tiles_down * tile_columns;
  }
  _Pragma("unroll 1") while (piece.column < head.n) {
    next = multiply_piece(team, head, first, piece);
    piece.row += tile_rows;
    if (shares > 1) {
      tile_index += shares;
      piece.row = tile_index % tiles_down * tile_rows;
      piece.column = tile_index / tiles_down * tile_columns;
    } else if (piece.row >= head.m) {
      piece.row = 0;
      piece.column += tile_columns;
    }
  }
  return next;
}

KERNEL NAME(INPUT(entries), INPUT(a), INPUT(b), OUTPUT(c), INPUT(bucket_ends), REAL alpha_real,
            REAL alpha_imaginary, int size, int format, int m, int n, int k, int b_transposed, int stretch,
            int shares) {
  const unsigned team_in_group = team_uniform((unsigned)thread_id() / LANES);
  unsigned first_stretch = group_id() * TEAMS;
  unsigned own_stretch = first_stretch + team_in_group;
  unsigned last_stretch = first_stretch + TEAMS - 1;
  unsigned share = 0;
  if (shares > 1) {
    share = own_stretch % shares;
    first_stretch /= shares;
    own_stretch /= shares;
    last_stretch /= shares;
  }

  team_t team;
  team.entries.ints = BUFFER(const int, entries);
  team.entries.format = format;
  team.entries.m = m;
  team.entries.n = n;
  team.entries.k = k;
  team.entries.b_transposed = b_transposed;
#if !REPRODUCIBLE
  LOCAL_ARRAY entry_t copy_of_entries[TEAMS * LONGEST_STRETCH];
  team.entries.copy = copy_of_entries;
  team.entries.first = first_stretch * stretch;
  const int count = MIN((int)(last_stretch + 1) * stretch, size) - team.entries.first;
  _Pragma("unroll 1") for (int i = thread_id(); i < count; i += THREADS) copy_of_entries[i] =
      read_entry(team.entries, team.entries.first + i);
  group_barrier();
#endif
  int next = own_stretch * stretch;
  if (next >= size) return;
  team.end = MIN(next + stretch, size);
#if REPRODUCIBLE
  /* With whole buckets, only one team ever adds to an element of C. */
  if (next > 0) next = BUFFER(const int, bucket_ends)[next - 1];
  team.end = BUFFER(const int, bucket_ends)[team.end - 1];
#endif

  team.a = BUFFER(const element_t, a);
  team.b = BUFFER(const element_t, b);
  team.c = BUFFER(element_t, c);
  team.alpha_real = alpha_real;
  team.alpha_imaginary = alpha_imaginary;
  team.lane = (unsigned)thread_id() % LANES;
#if COPY_BYTES
  LARGE_LOCAL_ARRAY(REAL, copies, TEAMS * COPY_BYTES / REAL_BYTES);
  team.copy = copies + team_in_group * (COPY_BYTES / REAL_BYTES);
#endif
  _Pragma("unroll 1") while (next < team.end) next = multiply_run(team, next, share, shares);
}
