/* The steps that build a matrix, copy it and take its norms. */
#define DROPPED (-1.0F) /* in place of the norm of a block that the filter drops */

/* ---- The index. The records are sorted pieces. ---- */

/* The first piece of each line gets all of its blocks, in output, and is marked in counts. */
STEP(join_pieces) {
  GLOBAL const piece_t* pieces = RECORDS_OF(piece_t);
  piece_t joined = pieces[item];
  const int is_first = item == 0 || pieces[item - 1].key != joined.key;
  for (int i = item + 1; is_first && i < work->items && pieces[i].key == joined.key; i++)
    joined.columns |= pieces[i].columns;
  OUTPUT_OF(piece_t)[item] = joined;
  work->counts[item] = is_first && joined.columns;
}

FUNCTION int begins_tile(const work_t* work, int line) {
  return line == 0 || work->records[line - 1].key >> BAND_BITS != work->records[line].key >> BAND_BITS;
}

/* Gives a joined line's tiles to counts, its blocks to positions and its elements to volumes. */
STEP(measure_line) {
  const piece_t line = RECORDS_OF(piece_t)[item];
  const int64 m = work->row_bands[key_row_band(line.key)].size;
  const int64 n = work->column_bands[key_column_band(line.key)].size;
  work->counts[item] = begins_tile(work, item);
  work->positions[item] = count_bits(line.columns);
  /* One line beyond the limit is enough to be refused, and the sum of many must not overflow. */
  work->volumes[item] = smaller(count_bits(line.columns) * m * n, (int64)1 << 31);
}

/* The bitmaps of a tile's columns go to output, from the place of its first block on. */
FUNCTION void write_tile(const work_t* work, int first_line) {
  GLOBAL const piece_t* lines = RECORDS_OF(piece_t);
  tile_t tile;
  tile.row = key_row_band(lines[first_line].key);
  tile.column = key_column_band(lines[first_line].key);
  tile.m = work->row_bands[tile.row].size;
  tile.n = work->column_bands[tile.column].size;
  tile.first_line = first_line;
  tile.first_block = (int)work->positions[first_line];
  tile.rows = tile.columns = 0;
  int end = first_line;
  do {
    tile.rows |= 1U << key_row(lines[end].key);
    tile.columns |= lines[end].columns;
    end++;
  } while (end < work->items && !begins_tile(work, end));
  work->c_tiles[work->counts[first_line]] = tile;

  GLOBAL unsigned* bitmap = OUTPUT_OF(unsigned) + tile.first_block;
  for (unsigned rest = tile.columns; rest; rest &= rest - 1) {
    const int column = place_of(lowest_bit(rest));
    unsigned rows = 0;
    for (int i = first_line; i < end; i++)
      rows |= ((lines[i].columns >> column) & 1) << key_row(lines[i].key);
    *bitmap++ = rows;
  }
}

/* After the three measures were scanned. */
STEP(write_line) {
  line_t line;
  line.key = work->records[item].key;
  line.columns = RECORDS_OF(piece_t)[item].columns;
  line.tile = (int)work->counts[item + 1] - 1;
  line.first_block = (int)work->positions[item];
  line.first_element = (int)work->volumes[item];
  work->c_lines[item] = line;
  if (begins_tile(work, item)) write_tile(work, item);
}

/* From a line to a piece in output. If it `filters`, a_norms says which blocks are left. */
STEP(read_line) {
  const line_t line = work->a_lines[item];
  piece_t piece = {line.key, line.columns, 0};
  int block = line.first_block;
  for (unsigned rest = line.columns; work->filters && rest; rest &= rest - 1)
    if (work->a_norms[block++] == DROPPED) piece.columns ^= lowest_bit(rest);
  OUTPUT_OF(piece_t)[item] = piece;
}

/* ---- The numbers, from input to output. ---- */

FUNCTION int64 numbers_in_block(const work_t* work, GLOBAL const tile_t* tile) {
  return (int64)tile->m * tile->n * work->parts;
}

/* Where a line's block begins, in real numbers. */
FUNCTION int64 block_start(const work_t* work, line_t line, unsigned column, int64 numbers) {
  return (int64)line.first_element * work->parts + rank_of(column, line.columns) * numbers;
}

/* An item is one of the records: a block of the host's. */
STEP(gather_block) {
  const piece_t block = RECORDS_OF(piece_t)[item];
  const line_t line = work->c_lines[search_lines(work->c_lines, work->c_nlines, block.key)];
  const int64 numbers = numbers_in_block(work, work->c_tiles + line.tile);
  if (numbers == 0) return;
  GLOBAL const REAL* source = INPUT_OF(REAL) + (int64)block.offset * work->parts;
  GLOBAL REAL* target = OUTPUT_OF(REAL) + block_start(work, line, block.columns, numbers);
  for (int64 i = lane; i < numbers; i += LANES_PER_ITEM) target[i] = source[i];
}

FUNCTION void scale_numbers(const work_t* work, int lane, GLOBAL const REAL* source, GLOBAL REAL* target,
                            int64 numbers) {
  const REAL real = (REAL)work->real, imaginary = (REAL)work->imaginary;
  if (imaginary == 0) {
    for (int64 i = lane; i < numbers; i += LANES_PER_ITEM) target[i] = real * source[i];
    return;
  }
  for (int64 i = 2 * lane; i < numbers; i += 2 * LANES_PER_ITEM) {
    target[i] = real * source[i] - imaginary * source[i + 1];
    target[i + 1] = real * source[i + 1] + imaginary * source[i];
  }
}

/* A line of C becomes A's times (real, imaginary), with zeros where A has no block. */
STEP(copy_line) {
  const line_t line = work->c_lines[item];
  const int64 numbers = numbers_in_block(work, work->c_tiles + line.tile);
  const int found = search_lines(work->a_lines, work->a_nlines, line.key);
  line_t source = line;
  source.columns = 0;
  if (found < work->a_nlines && work->a_lines[found].key == line.key) source = work->a_lines[found];
  GLOBAL REAL* target = OUTPUT_OF(REAL) + (int64)line.first_element * work->parts;
  for (unsigned rest = line.columns; rest; rest &= rest - 1) {
    const unsigned column = lowest_bit(rest);
    if (source.columns & column)
      scale_numbers(work, lane, INPUT_OF(REAL) + block_start(work, source, column, numbers), target, numbers);
    else
      for (int64 i = lane; i < numbers; i += LANES_PER_ITEM) target[i] = 0;
    target += numbers;
  }
}

/* Each block of a line of A keeps its place. */
STEP(transpose_line) {
  const line_t line = work->a_lines[item];
  const int m = work->a_tiles[line.tile].m, n = work->a_tiles[line.tile].n;
  const int elements = m * n, parts = work->parts;
  for (int block = 0; block < count_bits(line.columns); block++) {
    const int64 start = (int64)(line.first_element + block * elements) * parts;
    GLOBAL const REAL* source = INPUT_OF(REAL) + start;
    GLOBAL REAL* target = OUTPUT_OF(REAL) + start;
    for (int to = lane; to < elements; to += LANES_PER_ITEM) {
      const int from = to / n + to % n * m;
      for (int part = 0; part < parts; part++) target[to * parts + part] = source[from * parts + part];
    }
  }
}

/* Several sums keep several loads in flight. A sum of each stretch keeps a large block's floats accurate. */
FUNCTION REAL sum_of_squares(GLOBAL const REAL* numbers, int64 count) {
  enum { SUMS = 4, STRETCH = 1024 };
  REAL total = 0;
  for (int64 first = 0; first < count; first += STRETCH) {
    GLOBAL const REAL* stretch = numbers + first;
    const int length = (int)smaller(STRETCH, count - first);
    REAL sums[SUMS] = {0, 0, 0, 0};
    int i = 0;
    for (; i + SUMS <= length; i += SUMS)
      for (int j = 0; j < SUMS; j++) sums[j] += stretch[i + j] * stretch[i + j];
    for (; i < length; i++) sums[0] += stretch[i] * stretch[i];
    total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return total;
}

/* For each block of a line, as a float. A block whose Frobenius norm is below `real` is DROPPED. */
STEP(sum_squares) {
  const line_t line = work->a_lines[item];
  const int64 numbers = numbers_in_block(work, work->a_tiles + line.tile);
  GLOBAL const REAL* blocks = INPUT_OF(REAL) + (int64)line.first_element * work->parts;
  const REAL least = (REAL)work->real;
  for (int i = lane; i < count_bits(line.columns); i += LANES_PER_ITEM) {
    const REAL sum = sum_of_squares(blocks + i * numbers, numbers);
    const int is_small = sum < least * least || (sum == 0 && least > 0); /* the square may underflow */
    OUTPUT_OF(float)[line.first_block + i] = is_small ? DROPPED : (float)sum;
  }
}
