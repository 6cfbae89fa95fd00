/* The dense method. The superblocks of its pairs are packed as real dense matrices, with zeros where they
 * have no blocks, and with no gaps between blocks. A complex element of A becomes 2 x 2 numbers, and one of B
 * 2 x 1. A team of threads then computes one tile of the product.
 *
 * A packed superblock is a row of panels, each as wide as a tile, and those lie as the kernel loads them. The
 * block rows with even indices come first, so that a C with a symmetry has all of most tiles or nothing.
 *
 * On a device the direct method works in the same way, but each panel also has keys: the filter's needs, or
 * norms, for each of its rows and each block along k. */

enum { SIDE_A, SIDE_B };

/* What a superblock of A and one of B take, or after the prefix sums, all before them. */
typedef struct {
  int64 panels[2], slices[2];
} packing_t;

/* A lane has two neighbouring depths of a slice. It loads two numbers at once, which the matrix instruction
 * wants in neighbouring registers: those of two fragments of A, or both depths of B. */
FUNCTION int place_in_panel(panel_form_t form, int side, int across, int depth) {
  const int fragment = across / form.fragment, step = depth % 2, lanes = form.fragment * form.slice_depth / 2;
  const int lane = (across % form.fragment * form.slice_depth + depth % form.slice_depth) / 2;
  const int load = side == SIDE_A ? fragment / 2 * 2 + step : fragment;
  return depth / form.slice_depth * form.slice_depth * form.width + (load * lanes + lane) * 2 +
         (side == SIDE_A ? fragment % 2 : step);
}

/* Each lane's keys for one block along k lie together. */
FUNCTION int place_of_key(panel_form_t form, int across, int inner) {
  return inner * form.width + across % form.fragment * (form.width / form.fragment) + across / form.fragment;
}

/* The bit of the block row at a place in the packed order, or 0 beyond the last. */
FUNCTION unsigned packed_row(strip_t strip, int place) {
  const int evens = strip.count - count_bits(strip.odd);
  if (place >= strip.count) return 0;
  return place < evens ? bit_of_rank(place, ~strip.odd) : bit_of_rank(place - evens, strip.odd);
}

/* ---- Packing ---- */

/* Of each panel. */
FUNCTION int count_slices(panel_form_t form, strip_t inner, int parts) {
  return divide_up(inner.count * round_up(inner.size * parts, form.depth_unit), form.slice_depth);
}

/* An item is one of the pairs. Those that share a superblock write the same. */
typedef struct {
  GLOBAL const pair_t* pairs;
  GLOBAL const super_t *a_supers, *b_supers;
  GLOBAL const strip_t *row_strips, *inner_strips, *column_strips;
  GLOBAL packing_t* packings;
  int items, parts;
  panel_form_t forms[2];
} claim_panels_t;

STEP(claim_panels) {
  const pair_t pair = args->pairs[thread.item];
  const super_t a = args->a_supers[pair.a], b = args->b_supers[pair.b];
  const panel_form_t a_form = args->forms[SIDE_A], b_form = args->forms[SIDE_B];
  const int slices = count_slices(a_form, args->inner_strips[a.column], args->parts);
  const int down = divide_up(args->row_strips[a.row].count * a.m * args->parts, a_form.width);
  const int across =
      divide_up(args->column_strips[b.column].count * round_up(b.n, b_form.width_unit), b_form.width);
  args->packings[pair.a].panels[SIDE_A] = down;
  args->packings[pair.a].slices[SIDE_A] = (int64)down * slices;
  args->packings[pair.b].panels[SIDE_B] = across;
  args->packings[pair.b].slices[SIDE_B] = (int64)across * slices;
}

/* Where a pair's superblocks lie. The kernel finds all that it needs of the next pair with one load. */
typedef struct __attribute__((aligned(16))) {
  int first_slices[2], slices, block_depth;
  int first_panels[2];
} packed_pair_t;

/* An item is one of the pairs. */
typedef struct {
  GLOBAL const pair_t* pairs;
  GLOBAL const super_t* a_supers;
  GLOBAL const strip_t* inner_strips;
  GLOBAL const packing_t* before;
  GLOBAL packed_pair_t* packed_pairs;
  int items, parts;
  panel_form_t form;
} place_pair_t;

STEP(place_pair) {
  const pair_t pair = args->pairs[thread.item];
  const strip_t inner = args->inner_strips[args->a_supers[pair.a].column];
  GLOBAL packed_pair_t* packed = args->packed_pairs + thread.item;
  for (int side = SIDE_A; side <= SIDE_B; side++) {
    GLOBAL const packing_t* before = args->before + (side == SIDE_A ? pair.a : pair.b);
    packed->first_slices[side] = (int)before->slices[side];
    packed->first_panels[side] = (int)before->panels[side];
  }
  packed->slices = count_slices(args->form, inner, args->parts);
  packed->block_depth = round_up(inner.size * args->parts, args->form.depth_unit);
}

/* An item is a panel. A is multiplied by alpha on the way. */
typedef struct {
  GLOBAL const super_t* supers;
  GLOBAL const segment_t* segments;
  GLOBAL const strip_t *across_strips, *inner_strips;
  GLOBAL const packing_t* before;
  GLOBAL const REAL* values;
  GLOBAL const wide_t* norms; /* or needs; this and `keys` are NULL for the dense method */
  GLOBAL REAL* packed;
  GLOBAL int* keys;
  int items, nsupers, side, parts;
  panel_form_t form;
  scalar_t real, imaginary;
} pack_panel_t;

/* NULL if the superblock lacks the block. */
FUNCTION GLOBAL const REAL* element_at(const pack_panel_t* args, super_t super, unsigned row, unsigned column,
                                       int i, int j) {
  const segment_t segment = segment_if_there(args->segments, super, row);
  if (!(segment.columns & column) || i >= super.m || j >= super.n) return 0;
  return args->values +
         (int64)(element_of(segment, column, super.m * super.n) + j * super.m + i) * args->parts;
}

/* A block that is absent fails every test. */
FUNCTION int key_at(const pack_panel_t* args, super_t super, unsigned outer, unsigned inner) {
  const unsigned row = args->side == SIDE_A ? outer : inner, column = args->side == SIDE_A ? inner : outer;
  const segment_t segment = segment_if_there(args->segments, super, row);
  if (segment.columns & column) return narrow(args->norms[block_of(segment, column)]);
  return args->side == SIDE_A ? MOST_NARROW + 1 : -MOST_NARROW - 1;
}

/* `across` and `depth` count numbers within the blocks. */
FUNCTION REAL packed_number(const pack_panel_t* args, super_t super, unsigned outer, int across,
                            unsigned inner, int depth) {
  const int shift = args->parts - 1, part = depth & shift;
  if (args->side == SIDE_B) {
    GLOBAL const REAL* b = element_at(args, super, inner, outer, depth >> shift, across);
    return b ? b[part] : 0;
  }
  GLOBAL const REAL* a = element_at(args, super, outer, inner, across >> shift, depth >> shift);
  const REAL real = args->real.value, imaginary = args->imaginary.value;
  if (!a || !shift) return a ? real * a[0] : 0;
  if ((across & shift) == part) return real * a[0] - imaginary * a[1];
  return (part ? -1 : 1) * (real * a[1] + imaginary * a[0]);
}

STEP(pack_panel) {
  const int side = args->side;
  const panel_form_t form = args->form;
  int number = 0;
  BISECT(number, args->nsupers, args->before[middle + 1].panels[side] <= thread.item)
  const super_t super = args->supers[number];
  const strip_t strip = args->across_strips[side == SIDE_A ? super.row : super.column];
  const int block_width = side == SIDE_A ? super.m * args->parts : round_up(super.n, form.width_unit);
  const int block_depth = round_up((side == SIDE_A ? super.n : super.m) * args->parts, form.depth_unit);
  const int blocks = args->inner_strips[side == SIDE_A ? super.column : super.row].count;
  const int depth = round_up(blocks * block_depth, form.slice_depth),
            panel = (int)(thread.item - args->before[number].panels[side]);
  GLOBAL REAL* packed =
      args->packed +
      (args->before[number].slices[side] * form.slice_depth + (int64)panel * depth) * form.width;

  /* A lane keeps its place in the slices, and so its block row. */
  const int slice = form.width * form.slice_depth, stride = (int)larger(1, thread.lanes / slice);
  for (int place = thread.lane % slice; place < slice; place += thread.lanes) {
    const int across = place / form.slice_depth, first = place % form.slice_depth;
    const int in_super = panel * form.width + across, in_block = in_super % block_width;
    const unsigned outer = packed_row(strip, in_super / block_width);
    GLOBAL REAL* __restrict__ target = packed + place_in_panel(form, side, across, first);
    const int first_step = thread.lane / slice, k = first_step * form.slice_depth + first;
    const int more_blocks = stride * form.slice_depth / block_depth,
              more_depth = stride * form.slice_depth % block_depth;
    for (int step = first_step, inner = k / block_depth, in_depth = k % block_depth;
         step * form.slice_depth < depth; step += stride) {
      target[step * slice] =
          inner < blocks ? packed_number(args, super, outer, in_block, 1U << inner, in_depth) : 0;
      in_depth += more_depth;
      inner += more_blocks + (in_depth >= block_depth);
      in_depth -= in_depth >= block_depth ? block_depth : 0;
    }
    for (int inner = k; args->keys && inner < STRIP; inner += stride * form.slice_depth)
      args->keys[(int64)thread.item * STRIP * form.width + place_of_key(form, across, inner)] =
          key_at(args, super, outer, 1U << inner);
  }
}

/* ---- Multiplying ---- */

/* An item is a tile of a group. dense_kernel.cl and the host each have their own code. */
typedef struct {
  GLOBAL const super_t *a_supers, *b_supers, *c_supers;
  GLOBAL const segment_t *a_segments, *b_segments, *c_segments;
  GLOBAL const strip_t *row_strips, *inner_strips, *column_strips;
  GLOBAL const pair_t* pairs;
  GLOBAL const numbering_t* numbering;
  GLOBAL const packing_t* before;
  GLOBAL const packed_pair_t* packed_pairs; /* from the pair `first_packed` on */
  GLOBAL const REAL *a_packed, *b_packed;
  GLOBAL const int *a_keys, *b_keys; /* NULL for the dense method */
  GLOBAL REAL* c_values;
  int items, tiles, parts, chunk; /* `tiles` is the most of a group */
  int first_packed;
  unsigned zero; /* which the compiler does not know to be 0 */
  bin_range_t bin;
  panel_form_t forms[2];
} multiply_dense_t;

typedef struct {
  int first_pair, end_pair;
  int panels[2];
  super_t c;
  strip_t rows, columns;
} dense_tile_t;

/* Where a row or a column of a tile lies in C. */
typedef struct {
  unsigned bit; /* 0 beyond the edge */
  int offset;   /* in its block, in numbers */
} in_c_t;

FUNCTION in_c_t row_in_c(const multiply_dense_t* args, const dense_tile_t* tile, int row) {
  const int number = tile->panels[SIDE_A] * args->forms[SIDE_A].width + row, height = tile->c.m * args->parts;
  const in_c_t place = {packed_row(tile->rows, number / height) & tile->c.rows, number % height};
  return place;
}

FUNCTION in_c_t column_in_c(const multiply_dense_t* args, const dense_tile_t* tile, int column) {
  const int number = tile->panels[SIDE_B] * args->forms[SIDE_B].width + column;
  const int width = round_up(tile->c.n, args->forms[SIDE_B].width_unit), j = number % width;
  const in_c_t place = {j < tile->c.n ? packed_row(tile->columns, number / width) : 0,
                        j * tile->c.m * args->parts};
  return place;
}

FUNCTION GLOBAL REAL* number_in_c(const multiply_dense_t* args, const dense_tile_t* tile, segment_t segment,
                                  in_c_t row, in_c_t column) {
  return args->c_values + (int64)element_of(segment, column.bit, tile->c.m * tile->c.n) * args->parts +
         column.offset + row.offset;
}

FUNCTION int tile_has_blocks(const multiply_dense_t* args, const dense_tile_t* tile) {
  const int height = args->forms[SIDE_A].width, width = args->forms[SIDE_B].width,
            m = tile->c.m * args->parts, n = round_up(tile->c.n, args->forms[SIDE_B].width_unit);
  const int top = tile->panels[SIDE_A] * height, left = tile->panels[SIDE_B] * width;
  unsigned columns = 0;
  for (int place = left / n; place <= (left + width - 1) / n; place++)
    columns |= packed_row(tile->columns, place);
  for (int place = top / m; place <= (top + height - 1) / m; place++) {
    const unsigned row = packed_row(tile->rows, place) & tile->c.rows;
    if (row && (args->c_segments[segment_of(tile->c, row)].columns & columns)) return 1;
  }
  return 0;
}

/* Gives false if there is nothing to do. Tiles go down two rows and then across, so that neighbouring teams
 * find each other's panels in the cache. */
FUNCTION int find_tile(const multiply_dense_t* args, int item, dense_tile_t* tile) {
  tile->first_pair = pair_of_group(args->numbering, args->bin, item / args->tiles);
  tile->end_pair = end_of_pairs(args->pairs, args->bin.end_pair, tile->first_pair, args->chunk);
  const pair_t pair = args->pairs[tile->first_pair];
  tile->c = args->c_supers[lower_of(pair.key)];
  tile->rows = args->row_strips[tile->c.row];
  tile->columns = args->column_strips[tile->c.column];
  const int down = (int)(args->before[pair.a + 1].panels[SIDE_A] - args->before[pair.a].panels[SIDE_A]);
  const int across = (int)(args->before[pair.b + 1].panels[SIDE_B] - args->before[pair.b].panels[SIDE_B]);
  const int number = item % args->tiles, top = number / (2 * across) * 2, rest = number % (2 * across);
  const int is_last_alone = top + 1 == down;
  tile->panels[SIDE_A] = is_last_alone ? top : top + rest % 2;
  tile->panels[SIDE_B] = is_last_alone ? rest : rest / 2;
  return number < down * across && tile_has_blocks(args, tile);
}

/* A tile's two panels of one pair. */
typedef struct {
  GLOBAL const REAL *a, *b;
  GLOBAL const int *needs, *norms;
  int slices, block_depth;
} panels_t;

/* The kernel knows the forms as constants. */
FUNCTION panels_t panels_of(const multiply_dense_t* args, const dense_tile_t* tile, int pair, int height,
                            int width, int slice_depth) {
  const packed_pair_t packed = args->packed_pairs[pair - args->first_packed];
  const int a = packed.first_slices[SIDE_A] + tile->panels[SIDE_A] * packed.slices;
  const int b = packed.first_slices[SIDE_B] + tile->panels[SIDE_B] * packed.slices;
  panels_t panels = {args->a_packed + (int64)a * (height * slice_depth),
                     args->b_packed + (int64)b * (width * slice_depth),
                     0,
                     0,
                     packed.slices,
                     packed.block_depth};
  if (!args->a_keys) return panels;
  panels.needs =
      args->a_keys + (int64)(packed.first_panels[SIDE_A] + tile->panels[SIDE_A]) * (height * STRIP);
  panels.norms = args->b_keys + (int64)(packed.first_panels[SIDE_B] + tile->panels[SIDE_B]) * (width * STRIP);
  return panels;
}

/* One number of a tile, from the blocks that exist. The zeros in between would spread a NaN or an infinity.
 */
FUNCTION REAL sum_of_blocks(const multiply_dense_t* args, const dense_tile_t* tile, int row, int column) {
  const unsigned row_bit = row_in_c(args, tile, row).bit, column_bit = column_in_c(args, tile, column).bit;
  REAL sum = 0;
  for (int i = tile->first_pair; i < tile->end_pair; i++) {
    const super_t a = args->a_supers[args->pairs[i].a], b = args->b_supers[args->pairs[i].b];
    const panels_t panels = panels_of(args, tile, i, args->forms[SIDE_A].width, args->forms[SIDE_B].width,
                                      args->forms[SIDE_A].slice_depth);
    FOR_BITS(rest, a.rows & row_bit ? args->a_segments[segment_of(a, row_bit)].columns & b.rows : 0) {
      if (!(args->b_segments[segment_of(b, lowest_bit(rest))].columns & column_bit)) continue;
      const int inner = place_of(lowest_bit(rest));
      if (args->a_keys && panels.norms[place_of_key(args->forms[SIDE_B], column, inner)] <
                              panels.needs[place_of_key(args->forms[SIDE_A], row, inner)])
        continue;
      for (int k = inner * panels.block_depth; k < (inner + 1) * panels.block_depth; k++)
        sum += panels.a[place_in_panel(args->forms[SIDE_A], SIDE_A, row, k)] *
               panels.b[place_in_panel(args->forms[SIDE_B], SIDE_B, column, k)];
    }
  }
  return sum;
}

/* NULL if C has no such number. */
FUNCTION GLOBAL REAL* find_in_c(const multiply_dense_t* args, const dense_tile_t* tile, int row, int column) {
  const in_c_t down = row_in_c(args, tile, row), across = column_in_c(args, tile, column);
  if (!down.bit) return 0;
  const segment_t segment = args->c_segments[segment_of(tile->c, down.bit)];
  return segment.columns & across.bit ? number_in_c(args, tile, segment, down, across) : 0;
}
