/* The steps that find the pattern of C and list the products.
 *
 * A meeting is a column of a tile of A with a line of B in the same block row. Each stands for at least one
 * product, so going through the meetings takes no longer than the products do. They are only numbered, and
 * the first meeting of two tiles makes them a pair. */

FUNCTION GLOBAL const line_t* line_in(GLOBAL const line_t* lines, tile_t tile, unsigned row) {
  return lines + tile.first_line + rank_of(row, tile.rows);
}

/* ---- The filter ---- */

/* An item is a slot of A's rows, whose limit for the threshold `real` goes to output. */
STEP(set_row_limit) {
  const int band = item / BAND;
  const unsigned row = 1U << (item % BAND);
  const int first_line = search_lines(work->a_lines, work->a_nlines, line_key(band, 0, 0));
  int blocks = 0;
  int tile = first_line < work->a_nlines ? work->a_lines[first_line].tile : work->a_ntiles;
  for (; tile < work->a_ntiles && work->a_tiles[tile].row == band; tile++)
    if (work->a_tiles[tile].rows & row)
      blocks += count_bits(line_in(work->a_lines, work->a_tiles[tile], row)->columns);
  const float share = (float)work->real / (float)(blocks > 1 ? blocks : 1);
  OUTPUT_OF(float)[item] = share * share;
}

FUNCTION int is_skipped(const work_t* work, line_t a_line, unsigned inner, line_t b_line, unsigned column) {
  const float a_norm = work->a_norms[a_line.first_block + rank_of(inner, a_line.columns)];
  const float b_norm = work->b_norms[b_line.first_block + rank_of(column, b_line.columns)];
  return a_norm * b_norm < work->row_limits[key_slot(a_line.key)];
}

/* ---- Pairs ---- */

/* From a line of B to output. */
STEP(name_row_part) {
  const row_part_t part = {key_slot(work->b_lines[item].key), work->b_lines[item].tile};
  OUTPUT_OF(row_part_t)[item] = part;
}

/* Where a slot of B's rows begins among the `size` sorted parts in records. */
STEP(find_row) { OUTPUT_OF(int)[item] = search_records(work->records, work->size, item); }

FUNCTION GLOBAL const int* row_met(const work_t* work, tile_t a_tile, unsigned inner) {
  return work->row_starts + a_tile.column * BAND + place_of(inner);
}

/* From a tile of A to positions. */
STEP(count_meetings) {
  const tile_t tile = work->a_tiles[item];
  int64 meetings = 0;
  for (unsigned rest = tile.columns; rest; rest &= rest - 1) {
    GLOBAL const int* row = row_met(work, tile, lowest_bit(rest));
    meetings += row[1] - row[0];
  }
  work->positions[item] = meetings;
}

enum { TILE_BITS = 32, NO_KEY = -1 };

FUNCTION int bin_of(pair_t pair) { return (int)(pair.key >> TILE_BITS); }
FUNCTION int c_tile_of(pair_t pair) { return (int)(pair.key & (((int64)1 << TILE_BITS) - 1)); }

/* NO_KEY if C lacks the tile, or there is nothing to compute. */
FUNCTION int64 pair_key(const work_t* work, tile_t a, tile_t b) {
  const int64 key = line_key(a.row, b.column, 0);
  const int line = search_lines(work->c_lines, work->c_nlines, key);
  if (line == work->c_nlines || work->c_lines[line].key >= key + BAND || !a.m || !a.n || !b.n) return NO_KEY;
  const int kinds_of_c = work->row_bands[a.row].kind * work->column_kinds + work->column_bands[b.column].kind;
  const int64 bin = kinds_of_c * work->inner_kinds + work->inner_bands[a.column].kind;
  return (bin << TILE_BITS) + work->c_lines[line].tile;
}

/* An item is a meeting, from `first` on, by the scanned positions and the parts of rows in records. A pair
 * goes to output and is marked in counts. It has a key once C has lines. */
STEP(mark_pair) {
  const int64 meeting = work->first + item;
  pair_t pair = {0, search(work->positions, 1, work->a_ntiles, meeting + 1) - 1, 0};
  const tile_t a = work->a_tiles[pair.a_tile];
  int64 left = meeting - work->positions[pair.a_tile];
  unsigned rest = a.columns;
  GLOBAL const int* row = row_met(work, a, lowest_bit(rest));
  while (left >= row[1] - row[0]) {
    left -= row[1] - row[0];
    rest &= rest - 1;
    row = row_met(work, a, lowest_bit(rest));
  }
  pair.b_tile = (int)RECORDS_OF(row_part_t)[row[0] + left].tile;
  const tile_t b = work->b_tiles[pair.b_tile];
  const int is_first = lowest_bit(rest) == lowest_bit(a.columns & b.rows);
  if (is_first && work->c_nlines) pair.key = pair_key(work, a, b);
  OUTPUT_OF(pair_t)[item] = pair;
  work->counts[item] = is_first && pair.key != NO_KEY;
}

/* ---- The pattern. An item is one of the pairs in records. ---- */

STEP(count_pieces) { work->counts[item] = count_bits(work->a_tiles[RECORDS_OF(pair_t)[item].a_tile].rows); }

/* The blocks of C that a line of A reaches through a tile of B. */
FUNCTION unsigned columns_reached(const work_t* work, line_t a_line, tile_t b) {
  unsigned reached = 0;
  for (unsigned inners = a_line.columns & b.rows; inners; inners &= inners - 1) {
    const line_t b_line = *line_in(work->b_lines, b, lowest_bit(inners));
    if (!work->filters) reached |= b_line.columns;
    for (unsigned rest = b_line.columns & ~reached; rest; rest &= rest - 1)
      if (!is_skipped(work, a_line, lowest_bit(inners), b_line, lowest_bit(rest)))
        reached |= lowest_bit(rest);
  }
  return reached;
}

/* To output, from `first` on, by the scanned counts. */
STEP(find_pieces) {
  const pair_t pair = RECORDS_OF(pair_t)[item];
  const tile_t a = work->a_tiles[pair.a_tile], b = work->b_tiles[pair.b_tile];
  for (int i = lane; i < count_bits(a.rows); i += LANES_PER_ITEM) {
    const line_t a_line = work->a_lines[a.first_line + i];
    const piece_t piece = {line_key(a.row, b.column, key_row(a_line.key)), columns_reached(work, a_line, b),
                           0};
    OUTPUT_OF(piece_t)[work->first + work->counts[item] + i] = piece;
  }
}

/* ---- The products. An item is one of the sorted pairs in records. ----
 *
 * The pairs of one key are cut into panels of `stretch`. A task is a line of C with a panel, and its products
 * go by block of C and then along k. So they come in runs, and one tile's tasks share their blocks of B. */

/* A panel's first pair gets the number of its tasks in counts. */
STEP(count_tasks) {
  const pair_t pair = RECORDS_OF(pair_t)[item];
  const int begins_panel = (item - search_records(work->records, item, pair.key)) % work->stretch == 0;
  work->counts[item] = begins_panel ? count_bits(work->c_tiles[c_tile_of(pair)].rows) : 0;
}

typedef struct {
  int first_pair, end_pair;
  int lists;           /* or else only counts */
  int64 product;       /* the number of the next one */
  int64 volume;        /* the sum of m n k */
  int64 entries_shift; /* of product 0 in output */
  int entry_ints;
} task_t;

FUNCTION task_t task_at(const work_t* work, int first_pair) {
  task_t task = {first_pair, first_pair + 1, 0, 0, 0, 0, 0};
  const int end = (int)smaller(first_pair + work->stretch, work->items);
  while (task.end_pair < end && work->records[task.end_pair].key == work->records[first_pair].key)
    task.end_pair++;
  return task;
}

/* The products of a line of A and a column of a tile of B, into the block of C at `c_offset`. */
FUNCTION void visit_run(const work_t* work, task_t* task, line_t a_line, int m, tile_t b, unsigned column,
                        int c_offset) {
  const int n = b.n, k = b.m;
  const int64 first_product = task->product;
  unsigned inners = a_line.columns & work->b_columns[b.first_block + rank_of(column, b.columns)];
  if (!task->lists && !work->filters) {
    task->product += count_bits(inners);
    inners = 0;
  }
  for (; inners; inners &= inners - 1) {
    const unsigned inner = lowest_bit(inners);
    const line_t b_line = *line_in(work->b_lines, b, inner);
    if (work->filters && is_skipped(work, a_line, inner, b_line, column)) continue;
    const int64 product = task->product++;
    if (!task->lists || product < work->first || product >= work->end) continue;
    GLOBAL int* entry = OUTPUT_OF(int) + (task->entries_shift + product * task->entry_ints);
    if (task->entry_ints == LONG_ENTRY) {
      *entry++ = m;
      *entry++ = n;
      *entry++ = k;
    }
    entry[0] = a_line.first_element + rank_of(inner, a_line.columns) * m * k;
    entry[1] = b_line.first_element + rank_of(column, b_line.columns) * k * n;
    entry[2] = c_offset;
  }
  task->volume += (task->product - first_product) * m * n * k;
}

FUNCTION void visit_task(const work_t* work, task_t* task, tile_t c, line_t c_line) {
  const unsigned row = 1U << key_row(c_line.key);
  int c_offset = c_line.first_element;
  for (unsigned rest = c_line.columns; rest; rest &= rest - 1) {
    const unsigned column = lowest_bit(rest);
    for (int i = task->first_pair; i < task->end_pair; i++) {
      const pair_t pair = RECORDS_OF(pair_t)[i];
      const tile_t a = work->a_tiles[pair.a_tile], b = work->b_tiles[pair.b_tile];
      if ((a.rows & row) && (b.columns & column))
        visit_run(work, task, *line_in(work->a_lines, a, row), c.m, b, column, c_offset);
    }
    c_offset += c.m * c.n;
  }
}

/* For each task, by the scanned counts: its products to positions, and their volume to volumes. */
STEP(count_products) {
  const int64 first_task = work->counts[item], tasks = work->counts[item + 1] - first_task;
  const tile_t c = work->c_tiles[c_tile_of(RECORDS_OF(pair_t)[item])];
  for (int i = lane; i < tasks; i += LANES_PER_ITEM) {
    task_t task = task_at(work, item);
    visit_task(work, &task, c, work->c_lines[c.first_line + i]);
    work->positions[first_task + i] = task.product;
    work->volumes[first_task + i] = task.volume;
  }
}

/* An item is a bin, or the end of the last, among `size` pairs. It goes to output, and is a uniform batch if
 * it costs at least `real` flops, with `imaginary` flops for each entry beside its arithmetic. */
STEP(describe_bin) {
  const int first = search_records(work->records, work->size, (int64)item << TILE_BITS);
  const int end = search_records(work->records, work->size, (int64)(item + 1) << TILE_BITS);
  bin_t bin = {work->positions[work->counts[first]], 0, 0, 0, LONG_ENTRY};
  if (first < end) {
    const pair_t pair = RECORDS_OF(pair_t)[first];
    const tile_t a = work->a_tiles[pair.a_tile], b = work->b_tiles[pair.b_tile];
    bin.m = a.m;
    bin.n = b.n;
    bin.k = a.n;
    const int has_one_shape = work->row_bands[a.row].kind != OTHER_KIND &&
                              work->inner_bands[a.column].kind != OTHER_KIND &&
                              work->column_bands[b.column].kind != OTHER_KIND;
    const int64 products = work->positions[work->counts[end]] - bin.first_product;
    const int64 cost = (int64)work->imaginary + (int64)2 * work->parts * work->parts * bin.m * bin.n * bin.k;
    if (has_one_shape && products > (int64)work->real / cost) bin.entry_ints = SHORT_ENTRY;
  }
  OUTPUT_OF(bin_t)[item] = bin;
}

/* The products from `first` to `end` go to output. Each has room for a long entry there, and a bin with short
 * ones packs them at the start of its room. */
STEP(list_products) {
  const int64 first_task = work->counts[item], tasks = work->counts[item + 1] - first_task;
  GLOBAL const int64* positions = work->positions + first_task;
  if (positions[0] >= work->end || positions[tasks] <= work->first) return;
  const pair_t pair = RECORDS_OF(pair_t)[item];
  const tile_t c = work->c_tiles[c_tile_of(pair)];
  const bin_t bin = work->bins[bin_of(pair)];
  const int64 start = bin.first_product > work->first ? bin.first_product : work->first;
  for (int i = lane; i < tasks; i += LANES_PER_ITEM) {
    if (positions[i] == positions[i + 1]) continue;
    task_t task = task_at(work, item);
    task.lists = 1;
    task.product = positions[i];
    task.entry_ints = bin.entry_ints;
    task.entries_shift = (start - work->first) * LONG_ENTRY - start * bin.entry_ints;
    visit_task(work, &task, c, work->c_lines[c.first_line + i]);
  }
}
