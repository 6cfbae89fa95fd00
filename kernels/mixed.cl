/* Multiplies entries of any shapes. A team takes a stretch of `stretch` entries, or one of `shares` shares of
 * its tiles, and gives each run the first form of tile that suits it. */
#define TEAMS (THREADS / LANES)
#define TILE_NUMBER(tile_m, tile_n) (16 * (tile_m) + (tile_n))

/* 0 for an entry with nothing to do. */
FUNCTION int tile_for(entry_t entry) {
  if (entry.m <= 0 || entry.n <= 0) return 0;
#define RETURN_IF_SUITED(tile_m, tile_n, most_m, most_n)                                                     \
  if (entry.m <= (most_m) && entry.n <= (most_n)) return TILE_NUMBER(tile_m, tile_n);
  EACH_FORM(RETURN_IF_SUITED)
  return 0;
}

KERNEL NAME(INPUT(entries), INPUT(a), INPUT(b), OUTPUT(c), INPUT(bucket_ends), REAL alpha_real,
            REAL alpha_imaginary, int size, int format, int m, int n, int k, int a_transposed,
            int b_transposed, int has_runs, int stretch, int shares) {
  const unsigned team_in_group = team_uniform((unsigned)thread_id() / LANES);
  const unsigned team_number = group_id() * TEAMS + team_in_group;
  const unsigned stretch_number = shares == 1 ? team_number : team_number / shares;
  int next = stretch_number * stretch;
  if (next >= size) return;

  team_t team;
  team.entries = BUFFER(const int, entries);
  team.format = format;
  team.m = m;
  team.n = n;
  team.k = k;
  team.a_transposed = a_transposed;
  team.b_transposed = b_transposed;
  team.a = BUFFER(const element_t, a);
  team.b = BUFFER(const element_t, b);
  team.c = BUFFER(element_t, c);
  team.alpha_real = alpha_real;
  team.alpha_imaginary = alpha_imaginary;
  team.has_runs = has_runs;
  team.lane = (unsigned)thread_id() % LANES;
  team.end = MIN(next + stretch, size);
  team.share = team_number - stretch_number * shares;
  team.shares = shares;
#if COPY_BYTES
  LARGE_LOCAL_ARRAY(REAL, copies, TEAMS * COPY_BYTES / REAL_BYTES);
  team.copy = copies + team_in_group * (COPY_BYTES / REAL_BYTES);
#endif
#if REPRODUCIBLE
  /* With whole buckets, only one team ever adds to an element of C. */
  if (next > 0) next = BUFFER(const int, bucket_ends)[next - 1];
  team.end = BUFFER(const int, bucket_ends)[team.end - 1];
#endif

#define MULTIPLY_WITH(tile_m, tile_n)                                                                        \
  case TILE_NUMBER(tile_m, tile_n): next = FORM_NAME(multiply_run, tile_m, tile_n)(team, head, next); break;
  _Pragma("unroll 1") while (next < team.end) {
    const entry_t head = read_entry(team, next);
    switch (tile_for(head)) {
      EACH_TILE(MULTIPLY_WITH)
    default: next++;
    }
  }
}
