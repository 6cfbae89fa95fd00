/* Bitmaps, searches, prefix sums and sorting. No step has a barrier or an atomic operation, so each gives the
 * same result in any order of its items, and runs as a plain loop on the CPU. */
#define STEP(name) FUNCTION void name(const work_t* work, int item, __attribute__((unused)) int lane)
#define INPUT_OF(type) ((GLOBAL const type*)work->input)
#define OUTPUT_OF(type) ((GLOBAL type*)work->output)
#define RECORDS_OF(type) ((GLOBAL const type*)work->records)

FUNCTION unsigned lowest_bit(unsigned bits) { return bits & (0U - bits); }
/* How many of `bits` lie below `bit`. */
FUNCTION int rank_of(unsigned bit, unsigned bits) { return count_bits(bits & (bit - 1)); }
FUNCTION int place_of(unsigned bit) { return count_bits(bit - 1); }
FUNCTION int64 smaller(int64 a, int64 b) { return a < b ? a : b; }

/* The first of `count` ascending keys, which lie `stride` numbers apart, that is not below `key`. */
FUNCTION int search(GLOBAL const int64* keys, int stride, int count, int64 key) {
  int low = 0, high = count;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (keys[(int64)middle * stride] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* A record and a line begin with their key. */
FUNCTION int search_records(GLOBAL const record_t* records, int count, int64 key) {
  return search((GLOBAL const int64*)records, sizeof(record_t) / sizeof(int64), count, key);
}

FUNCTION int search_lines(GLOBAL const line_t* lines, int count, int64 key) {
  return search((GLOBAL const int64*)lines, sizeof(line_t) / sizeof(int64), count, key);
}

/* An item of the next three is a `stretch` of a list of `size`. */
FUNCTION int end_of_stretch(const work_t* work, int item) {
  return (int)smaller((int64)(item + 1) * work->stretch, work->size);
}

/* From counts to positions. */
STEP(sum_stretch) {
  int64 sum = 0;
  for (int i = item * work->stretch, end = end_of_stretch(work, item); i < end; i++) sum += work->counts[i];
  work->positions[item] = sum;
}

/* Replaces each count by the sum of those before it, given that of each stretch in positions. The total comes
 * behind the list. */
STEP(scan_stretch) {
  int64 sum = item ? work->positions[item] : 0;
  const int end = end_of_stretch(work, item);
  for (int i = item * work->stretch; i < end; i++) {
    const int64 count = work->counts[i];
    work->counts[i] = sum;
    sum += count;
  }
  if (end == work->size) work->counts[end] = sum;
}

/* Writes the outputs from `begin` to `end` of the stable merge of two neighbouring runs. */
FUNCTION void merge_runs(const work_t* work, int left_run, int right_run, int runs_end, int begin, int end) {
  GLOBAL const record_t* records = work->records;
  /* What is taken of the left run and of the right run before `begin` adds up to a known number. */
  const int both = right_run + begin;
  int left = both - runs_end > left_run ? both - runs_end : left_run;
  for (int high = (int)smaller(begin, right_run); left < high;) {
    const int middle = left + (high - left) / 2;
    if (records[middle].key <= records[both - middle - 1].key)
      left = middle + 1;
    else
      high = middle;
  }
  for (int i = begin, right = both - left; i < end; i++) {
    const int takes_left = right == runs_end || (left < right_run && records[left].key <= records[right].key);
    OUTPUT_OF(record_t)[i] = records[takes_left ? left : right];
    left += takes_left;
    right += !takes_left;
  }
}

/* From records in sorted runs of `end`, a power of 2, to output in runs of twice that. */
STEP(merge_stretch) {
  const int end = end_of_stretch(work, item);
  for (int begin = item * work->stretch; begin < end;) {
    const int left_run = (int)(begin & ~(2 * work->end - 1));
    const int right_run = (int)smaller(left_run + work->end, work->size);
    const int runs_end = (int)smaller(left_run + 2 * work->end, work->size);
    merge_runs(work, left_run, right_run, runs_end, begin, (int)smaller(end, runs_end));
    begin = runs_end;
  }
}

/* From records to output, by the scanned marks in counts. */
STEP(keep_marked) {
  const int64 place = work->counts[item];
  if (work->counts[item + 1] > place) OUTPUT_OF(record_t)[place] = work->records[item];
}
