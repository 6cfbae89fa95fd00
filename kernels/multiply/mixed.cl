/* Multiplies entries of any shapes. A team takes a stretch of `stretch` entries, and gives each run the first
 * form of tile that suits it. Where blocks are large or entries few, several teams take the same stretch: its
 * tiles are dealt out in `shares`, and k is cut into `slices`.
 *
 * On small blocks this kernel is bound by its instructions, so with ONE_ENTRY a team takes
 * one whole entry, and the loops for all of the above fall away. */
#define TEAMS (THREADS / LANES)

FUNCTION int multiply_in_form(team_t team, entry_t head, int first, destination_t* destination) {
#define MULTIPLY_IF_SUITED(tile_m, tile_n, most_m, most_n)                                                   \
  if (head.m <= (most_m) && head.n <= (most_n))                                                              \
    return FORM_NAME(multiply_run, tile_m, tile_n)(team, head, first, destination);
  EACH_FORM(MULTIPLY_IF_SUITED)
  return first + 1;
}

/* Multiplies the team's share of the run that begins with entry `first`. Gives the next entry to look at. */
FUNCTION int multiply_from(team_t team, int first) {
  const entry_t head = read_entry(team.entries, first);
  if (head.m <= 0 || head.n <= 0) return first + 1;
  destination_t destination = {false, false, false, team.copy};
#if BULK_UPDATE
  /* The cache adds whole sectors, and a fragment's sums lie scattered over many. */
  const int elements = head.m * head.n;
  GLOBAL REAL* target = (GLOBAL REAL*)(team.c + head.c);
  destination.is_copy = elements >= LEAST_COPIED && elements <= team.most_copied;
  if (destination.is_copy) destination.copy = begin_bulk_update(team.lane, team.copy, target);
#endif
  const int next = multiply_in_form(team, head, first, &destination);
#if BULK_UPDATE
  if (destination.is_filled)
    finish_bulk_update(team.lane, destination.copy, target, elements * PARTS, destination.any_tiny);
#endif
  return next;
}

/* Blocks of C up to `most_copied` elements go through local memory. */
KERNEL NAME(LIST(entries), INPUT(a), INPUT(b), OUTPUT(c), LIST(bucket_ends), REAL alpha_real,
            REAL alpha_imaginary, int size, int format, int m, int n, int k, int b_transposed, int stretch,
            int shares, int slices, int most_copied) {
  const unsigned team_in_group = team_uniform((unsigned)thread_id() / LANES);
  unsigned own_stretch = group_id() * TEAMS + team_in_group;
  team_t team;
  team.share = 0;
  team.shares = ONE_ENTRY ? 1 : shares;
  team.first_depth = 0;
  team.end_depth = MOST_DEPTH;
  if (!ONE_ENTRY && shares * slices > 1) {
    team.share = own_stretch % shares;
    const unsigned slice = own_stretch / shares % slices;
    own_stretch /= shares * slices;
    /* The last slice takes all that remains, since `k` is only a guess. */
    const int slice_depth = CEIL_DIV((unsigned)k, slices);
    team.first_depth = slice * slice_depth;
    if (slice + 1 < slices) team.end_depth = team.first_depth + slice_depth;
  }
  int next = ONE_ENTRY ? own_stretch : own_stretch * stretch;
  await_earlier_kernel();
  if (next >= size) return;
  team.end = MIN(next + stretch, size);
#if REPRODUCIBLE
  /* With whole buckets, only one team ever adds to an element of C. */
  if (next > 0) next = BUFFER(const int, bucket_ends)[next - 1];
  team.end = BUFFER(const int, bucket_ends)[team.end - 1];
#endif

  const entries_t entries = {BUFFER(const int, entries), format, m, n, k, b_transposed};
  team.entries = entries;
  team.a = BUFFER(const element_t, a);
  team.b = BUFFER(const element_t, b);
  team.c = BUFFER(element_t, c);
  team.alpha_real = alpha_real;
  team.alpha_imaginary = alpha_imaginary;
  team.lane = (unsigned)thread_id() % LANES;
  team.most_copied = most_copied;
  team.copy = 0;
#if BULK_UPDATE
  LARGE_LOCAL_ARRAY(REAL, copies, TEAMS * COPY_BYTES / REAL_BYTES);
  team.copy = copies + team_in_group * (COPY_BYTES / REAL_BYTES);
#endif
  if (ONE_ENTRY)
    multiply_from(team, next);
  else
    _Pragma("unroll 1") while (next < team.end) next = multiply_from(team, next);
#if BULK_UPDATE
  if (most_copied && team.lane == 0) bulk_wait();
#endif
}
