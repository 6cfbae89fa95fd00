/* Where k is just above a multiple of FRAGMENT_K, an entry's last fragments along k are mostly padding. So
 * the entries of a run put those REMAINDER columns of A and rows of B side by side in joint fragments. */
#if REMAINDER
typedef struct {
  chunk_t chunk; /* only its first fragments are used */
  int entries;   /* that have a place in it */
} joint_t;

FUNCTION void clear_joint(joint_t* joint) {
  const element_t zero = {{0}};
  UNROLLED (i, TILE_M) joint->chunk.a[0][i] = zero;
  UNROLLED (j, TILE_N) joint->chunk.b[0][j] = zero;
  joint->entries = 0;
}

/* Takes the remainder from an entry's last chunk. */
FUNCTION void join_remainder(joint_t* joint, int lane, const chunk_t* chunk) {
  const int last = (SLAB_STEPS - 1) % DEPTH;
  if (lane_depth(lane) / REMAINDER == joint->entries) {
    UNROLLED (i, TILE_M) joint->chunk.a[0][i] = chunk->a[last][i];
    UNROLLED (j, TILE_N) joint->chunk.b[0][j] = chunk->b[last][j];
  }
  joint->entries++;
}

FUNCTION void multiply_joint_if_due(tile_t* tile, int lane, joint_t* joint, bool run_ends) {
  if (joint->entries < FRAGMENT_K / REMAINDER && !run_ends) return;
  multiply_chunk(tile, lane, &joint->chunk, FRAGMENT_K);
  clear_joint(joint);
}
#endif
