/* Multiplies a uniform stack of M x N x K products. Without FIXED_SHAPE, the shape comes from the arguments.
 *
 * A group takes `group_slabs` slabs. SIDE of its teams work side by side on different tiles of C, and the
 * others share out the slabs. */
#define TEAMS (THREADS / LANES)
#define STRETCHES (TEAMS / SIDE)
#define SLAB_CHUNKS CEIL_DIV(SLAB_STEPS, DEPTH)

/* Loads chunk number `index`, counted from the start of slab `first`. Past the end, a short ring takes the
 * last slab again: a branch would keep the compiler from mixing loads with products. */
FUNCTION void load_ahead(chunk_t* chunk, view_t view, slabs_t slabs, int first, int end, int index) {
  const int wanted = first + index / SLAB_CHUNKS;
  if (ROUND > 3 && wanted >= end) return;
  const slab_t slab = slab_at(slabs, index < SLAB_CHUNKS ? wanted : MIN(wanted, end - 1));
  const int sure_depth = FIXED_SHAPE ? LAST_PIECE(K, SLAB_DEPTH) : 0;
  const bool slabs_are_equal = FIXED_SHAPE && (K <= SLAB_DEPTH || sure_depth == SLAB_DEPTH);
  const int depth = slabs_are_equal ? sure_depth : slab.depth;
  load_chunk(chunk, view, slab.a, slab.b, index % SLAB_CHUNKS * CHUNK_DEPTH, depth, sure_depth);
}

KERNEL NAME(LIST(stack), INPUT(a), INPUT(b), OUTPUT(c), int size, int group_slabs
#if !FIXED_SHAPE
            ,
            int m, int n, int k, int b_transposed
#endif
#if SCALED
            ,
            REAL alpha_real, REAL alpha_imaginary
#endif
#if REPRODUCIBLE
            ,
            LIST(bucket_ends)
#endif
) {
#if FIXED_SHAPE
  const int m = M, n = N, k = K;
  const bool b_transposed = B_TRANSPOSED;
#endif
  const unsigned tiles_down = CEIL_DIV(m, TILE_ROWS);
  const unsigned tiles = tiles_down * CEIL_DIV(n, TILE_COLUMNS);
  const unsigned tile_sets = CEIL_DIV(tiles, SIDE);
  const unsigned entry_slabs = CEIL_DIV(k, SLAB_DEPTH);
  const slab_count_t all_slabs = (slab_count_t)size * entry_slabs;
  const slab_count_t group_start = (slab_count_t)(group_id() / tile_sets) * group_slabs;

  slabs_t slabs;
  slabs.entries = BUFFER(const int, stack);
  slabs.first_entry = (int)(group_start / entry_slabs);
  slabs.skipped = (int)(group_start % entry_slabs);
  slabs.count = (int)MIN((slab_count_t)group_slabs, all_slabs - group_start);
  slabs.k = k;
  slabs.a_depth_stride = A_TRANSPOSED ? 1 : m;
  slabs.b_depth_stride = b_transposed ? n : 1;

  const int lane = (unsigned)thread_id() % LANES;
  const unsigned team = team_uniform((unsigned)thread_id() / LANES);
  const unsigned tile_index = group_id() % tile_sets * SIDE + team % SIDE;
  const unsigned stretch = team / SIDE;
  int begin = stretch * slabs.count / STRETCHES;
  int end = (stretch + 1) * slabs.count / STRETCHES;
  await_earlier_kernel();
#if REPRODUCIBLE
  /* With whole buckets, only one team ever adds to an element of C. */
  begin = start_of_bucket(BUFFER(const int, bucket_ends), entry_slabs, (int)group_start + begin);
  end = start_of_bucket(BUFFER(const int, bucket_ends), entry_slabs, (int)group_start + end);
  slabs.first_entry = slabs.skipped = 0;
  slabs.count = (int)all_slabs;
#else
  LOCAL_ARRAY slab_t copy_of_slabs[GROUP_SLABS];
  copy_stretch(slabs, begin, end, team % SIDE * LANES + lane, copy_of_slabs);
  slabs.copy = copy_of_slabs;
#endif
  if (tile_index >= tiles || begin == end) return;

  view_t view;
  view.lane = lane;
  view.a = operand_of(BUFFER(const element_t, a), !A_TRANSPOSED, m, k, TILE_ROWS,
                      tile_index % tiles_down * TILE_ROWS);
  view.b = operand_of(BUFFER(const element_t, b), b_transposed, n, k, TILE_COLUMNS,
                      tile_index / tiles_down * TILE_COLUMNS);
  const window_t window = {lane, view.a.rows, view.b.rows, m};
  GLOBAL element_t* c = BUFFER(element_t, c);
#if COPY_BYTES
  LARGE_LOCAL_ARRAY(REAL, copies, TEAMS * COPY_BYTES / REAL_BYTES);
  /* The detour keeps the compiler from working this address out anew for each store. */
  LOCAL REAL* copy = (LOCAL REAL*)local_pointer(team_uniform(local_address(copies) + team * COPY_BYTES));
#endif
#if PREFETCH_C
  if (tile_index == 0) prefetch_block(lane, c + slab_at(slabs, begin).c % ENDS_RUN);
#endif

  /* A ring of BATCH chunks, each refilled as soon as it is used. It comes full circle in ROUND slabs. */
  tile_t tile;
  chunk_t ring[BATCH];
  clear_tile(&tile);
  if (AHEAD)
    UNROLLED (i, BATCH) load_ahead(&ring[i], view, slabs, begin, end, i);
  _Pragma("unroll 1") for (int first = begin; first < end; first += ROUND) {
    if (!AHEAD)
      UNROLLED (i, BATCH) load_ahead(&ring[i], view, slabs, first, end, i);
    UNROLLED (s, ROUND) {
      const int current = first + s;
      if (current >= end) break;
      UNROLLED (index, SLAB_CHUNKS) {
        const int i = s * SLAB_CHUNKS + index;
        multiply_chunk(&tile, lane, &ring[i % BATCH], SLAB_DEPTH - index * CHUNK_DEPTH);
        if (AHEAD || i + BATCH < ROUND * SLAB_CHUNKS)
          load_ahead(&ring[i % BATCH], view, slabs, first, end, i + BATCH);
      }
      const unsigned target = slab_at(slabs, current).c;
      const bool has_next = current + 1 < end;
      if (target < ENDS_RUN && has_next) continue;
#if PREFETCH_C
      if (tile_index == 0 && has_next) prefetch_block(lane, c + slab_at(slabs, current + 1).c % ENDS_RUN);
#endif
#if SCALED
      scale_tile(&tile, alpha_real, alpha_imaginary);
#endif
      GLOBAL element_t* corner = c + (target % ENDS_RUN + view.a.first_row + view.b.first_row * m);
#if COPY_BYTES
      update_by_copy(&tile, window, corner, copy);
#else
      update_directly(&tile, window, corner);
#endif
      clear_tile(&tile);
    }
  }
#if BULK_UPDATE
  if (lane == 0) bulk_wait();
#endif
}
