/* Brings together the entries that update the same block of C, by a counting sort on a bucket that follows
 * from the block's offset. Blocks that meet in a bucket only cost speed.
 *
 * A long stack is cut into segments, which are sorted apart. PARTITIONS groups share a segment: each reads
 * all of its offsets, and moves the entries of its own buckets. So no group waits for another.
 *
 * A REPRODUCIBLE kernel keeps the entries of a bucket in their order, and notes where each one's bucket ends.
 */
#define SEGMENT (THREADS * THREAD_ENTRIES)
#define THREAD_BUCKETS (BUCKETS / THREADS)
/* So many neighbouring buckets stay together, since neighbouring blocks of C share blocks of A. */
#define NEIGHBOURS 64
/* Two counts of at most SEGMENT share a word. */
#define HALF_WORD 16
#define LOW_HALF 0xffffU
#define FOREIGN 0xffffffffU

FUNCTION unsigned partition_of(unsigned block) { return block / NEIGHBOURS % PARTITIONS; }

FUNCTION unsigned bucket_of(unsigned block) {
  return (block / (NEIGHBOURS * PARTITIONS) * NEIGHBOURS + block % NEIGHBOURS) % BUCKETS;
}

/* Gives the sum of the values of this thread and those before it. `sums` ends with the total at THREADS - 1.
 */
FUNCTION unsigned sum_up_to_thread(LOCAL unsigned* sums, unsigned value) {
  for (int distance = 1; distance < THREADS; distance *= 2) {
    sums[thread_id()] = value;
    group_barrier();
    if (thread_id() >= distance) value += sums[thread_id() - distance];
    group_barrier();
  }
  sums[thread_id()] = value;
  group_barrier();
  return value;
}

/* An entry has `ints` ints, of which number `c_index` is its offset into C. `order` is scratch memory. */
KERNEL NAME(INPUT(source), OUTPUT(target), OUTPUT(order), OUTPUT(bucket_ends), int size, int ints,
            int c_index, int block_shift) {
  LOCAL_ARRAY int starts[BUCKETS + 1];
  LOCAL_ARRAY unsigned sums[THREADS];
  const unsigned partition = (unsigned)group_id() % PARTITIONS;
  const int first = (unsigned)group_id() / PARTITIONS * SEGMENT;
  const int count = MIN(size - first, SEGMENT);
  GLOBAL const int* source = BUFFER(const int, source) + first * ints;
  GLOBAL int* target = BUFFER(int, target) + first * ints;
  GLOBAL int* order = BUFFER(int, order) + first;

  /* Count. All loads come first, so that they overlap. */
  unsigned places[THREAD_ENTRIES];
  UNROLLED (i, THREAD_ENTRIES) {
    const int index = i * THREADS + thread_id();
    places[i] = index < count ? (unsigned)source[index * ints + c_index] : FOREIGN;
  }
  UNROLLED (i, THREAD_BUCKETS) starts[i * THREADS + thread_id()] = 0;
  group_barrier();
  unsigned in_earlier_partitions = 0;
  UNROLLED (i, THREAD_ENTRIES) {
    const bool exists = i * THREADS + thread_id() < count;
    const unsigned block = places[i] >> block_shift;
    in_earlier_partitions += exists && partition_of(block) < partition;
    places[i] = FOREIGN;
    if (exists && partition_of(block) == partition)
      places[i] = bucket_of(block) << HALF_WORD | count_locally(&starts[bucket_of(block)]);
  }
  group_barrier();

  /* Turn the counts into the starts of the buckets. */
  LOCAL int* own_starts = starts + thread_id() * THREAD_BUCKETS;
  unsigned in_own_buckets = 0;
  UNROLLED (i, THREAD_BUCKETS) in_own_buckets += own_starts[i];
  const unsigned so_far = sum_up_to_thread(sums, in_earlier_partitions << HALF_WORD | in_own_buckets);
  const int begin = sums[THREADS - 1] >> HALF_WORD;
  const int end = begin + (sums[THREADS - 1] & LOW_HALF);
  int start = begin + (so_far & LOW_HALF) - in_own_buckets;
  UNROLLED (i, THREAD_BUCKETS) {
    const int in_bucket = own_starts[i];
    own_starts[i] = start;
    start += in_bucket;
  }
  if (thread_id() == 0) starts[BUCKETS] = end;
  group_barrier();

  /* Only few of a thread's entries are the group's, so they are listed first, and all threads move them. */
  UNROLLED (i, THREAD_ENTRIES)
    if (places[i] != FOREIGN)
      order[starts[places[i] >> HALF_WORD] + (places[i] & LOW_HALF)] =
          (places[i] & ~LOW_HALF) | (i * THREADS + thread_id());
  group_barrier();
  for (int listed = begin + thread_id(); listed < end; listed += THREADS) {
    const int bucket_and_index = order[listed];
    int place = listed;
#if REPRODUCIBLE
    const int bucket = bucket_and_index >> HALF_WORD;
    place = starts[bucket];
    for (int other = starts[bucket]; other < starts[bucket + 1]; other++)
      place += order[other] < bucket_and_index;
    BUFFER(int, bucket_ends)[first + listed] = starts[bucket + 1];
#endif
    GLOBAL const int* entry = source + (bucket_and_index & LOW_HALF) * ints;
    int words[MOST_INTS];
    UNROLLED (i, MOST_INTS) words[i] = i < ints ? entry[i] : 0;
    UNROLLED (i, MOST_INTS)
      if (i < ints) target[place * ints + i] = words[i];
  }
}
