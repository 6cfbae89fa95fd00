/* The direct and the dense method on the host. The includer has included kernels.h. */

/* ---- The direct method: a block of A times the blocks of one segment of B ---- */

typedef struct {
  const REAL *a, *b; /* the second is the segment's first element */
  REAL* c;
  unsigned b_columns, c_columns, wanted;
  int n;
  REAL alpha;
} row_product_t;

/* With constant m and k, A stays in registers. The last vector of a column ends with its last row, so it may
 * overlap the one before. */
#define DEFINE_ADD_ROW_PRODUCT(name, bytes)                                                                  \
  FAST_TARGET FUNCTION void name(const row_product_t* row, int m, int k) {                                   \
    typedef REAL vector_t __attribute__((vector_size(bytes), aligned(REAL_BYTES), may_alias));               \
    const int last = m - (bytes) / REAL_BYTES, vectors = last ? 2 : 1, n = row->n;                           \
    vector_t a[DIRECT_LARGEST][2], sums[2];                                                                  \
    UNROLLED (l, k) {                                                                                        \
      UNROLLED (v, vectors) a[l][v] = row->alpha * *(const vector_t*)(row->a + l * m + v * last);            \
    }                                                                                                        \
    FOR_BITS(rest, row->wanted) {                                                                            \
      const REAL* b = row->b + rank_of(lowest_bit(rest), row->b_columns) * k * n;                            \
      REAL* c = row->c + rank_of(lowest_bit(rest), row->c_columns) * m * n;                                  \
      for (int j = 0; j < n; j++, b += k, c += m) {                                                          \
        UNROLLED (v, vectors) sums[v] = *(vector_t*)(c + v * last);                                          \
        UNROLLED (l, k) {                                                                                    \
          UNROLLED (v, vectors) sums[v] += a[l][v] * b[l];                                                   \
        }                                                                                                    \
        UNROLLED (v, vectors) {                                                                              \
          *(vector_t*)(c + v * last) = sums[v];                                                              \
        }                                                                                                    \
      }                                                                                                      \
    }                                                                                                        \
  }
DEFINE_ADD_ROW_PRODUCT(add_by_32_bytes, 32)
DEFINE_ADD_ROW_PRODUCT(add_by_16_bytes, 16)
DEFINE_ADD_ROW_PRODUCT(add_by_8_bytes, 8)
DEFINE_ADD_ROW_PRODUCT(add_by_numbers, REAL_BYTES)

/* For a real type. */
FAST_TARGET FUNCTION void add_row_product(const row_product_t* row, int m, int k) {
  if (m * REAL_BYTES >= 32)
    add_by_32_bytes(row, m, k);
  else if (m * REAL_BYTES >= 16)
    add_by_16_bytes(row, m, k);
  else if (m > 1)
    add_by_8_bytes(row, m, k);
  else
    add_by_numbers(row, m, k);
}

#define EACH_DEPTH(X, m) X(m, 1) X(m, 2) X(m, 3) X(m, 4) X(m, 5) X(m, 6) X(m, 7) X(m, 8)
#define EACH_SHAPE(X)                                                                                        \
  EACH_DEPTH(X, 1)                                                                                           \
  EACH_DEPTH(X, 2)                                                                                           \
  EACH_DEPTH(X, 3) EACH_DEPTH(X, 4) EACH_DEPTH(X, 5) EACH_DEPTH(X, 6) EACH_DEPTH(X, 7) EACH_DEPTH(X, 8)
#define DEFINE_ROW_PRODUCT(m, k)                                                                             \
  FAST_TARGET static void row_product_##m##_##k(const row_product_t* row) { add_row_product(row, m, k); }
#define NAME_ROW_PRODUCT(m, k) row_product_##m##_##k,
EACH_SHAPE(DEFINE_ROW_PRODUCT)
static void (*const row_products[])(const row_product_t*) = {EACH_SHAPE(NAME_ROW_PRODUCT)};

/* For a processor that lacks the fast target. */
static void add_any_row_product(const row_product_t* row, int m, int k) {
  FOR_BITS(rest, row->wanted) {
    const REAL* b = row->b + rank_of(lowest_bit(rest), row->b_columns) * k * row->n;
    REAL* c = row->c + rank_of(lowest_bit(rest), row->c_columns) * m * row->n;
    for (int j = 0; j < row->n; j++)
      for (int l = 0; l < k; l++)
        for (int i = 0; i < m; i++) c[j * m + i] += row->alpha * row->a[l * m + i] * b[j * k + l];
  }
}

/* The norms of a segment by column, so that testing them takes no branch, which could not be predicted. */
typedef wide_t four_norms_t __attribute__((vector_size(4 * sizeof(wide_t))));
typedef union {
  wide_t of[STRIP];
  four_norms_t fours[STRIP / 4];
} spread_norms_t;

FUNCTION void spread_norms(const wide_t* norms, unsigned columns, spread_norms_t* spread) {
  FOR_BITS(rest, columns) spread->of[__builtin_ctz(rest)] = *norms++;
}

FUNCTION unsigned failing_columns(const spread_norms_t* norms, wide_t need) {
  four_norms_t failing = {0};
  UNROLLED (i, STRIP / 4) failing |= (norms->fours[i] < need) & (four_norms_t){1, 2, 4, 8} << 4 * i;
  return (unsigned)(failing[0] | failing[1] | failing[2] | failing[3]);
}

FUNCTION void prefetch_block(const REAL* block, int elements) {
  enum { LINE = 64 / REAL_BYTES };
  for (int i = 0; i < elements; i += LINE) __builtin_prefetch(block + i);
}

/* Lists what the blocks in one column of A do with their segment of B, and gives the length of the list. The
 * blocks are asked for meanwhile, so that they arrive together. */
FUNCTION int find_row_products(const multiply_direct_t* args, pair_t pair, super_t c_super, unsigned inner,
                               spread_norms_t* norms, row_product_t* found) {
  const operands_view_t operands = args->operands;
  const super_t a_super = operands.a.grid.supers[pair.a];
  const int number = segment_of(operands.b.grid.supers[pair.b], inner), m = args->m, n = args->n, k = args->k;
  const segment_t b = operands.b.segments[number];
  int count = 0;
  bool is_spread = false;
  unsigned asked_for = 0;
  FOR_BITS(rows, operands.a.column_bits[column_of(a_super, inner)] & c_super.rows) {
    const segment_t a = operands.a.segments[segment_of(a_super, lowest_bit(rows))];
    unsigned wanted = b.columns;
    if (operands.a_needs) {
      const wide_t need = operands.a_needs[block_of(a, inner)];
      if (operands.b_largest[number] < need) continue;
      if (!is_spread) spread_norms(operands.b_norms + b.first_block, b.columns, norms);
      is_spread = true;
      wanted &= ~failing_columns(norms, need);
    }
    const segment_t c = args->c_segments[segment_of(c_super, lowest_bit(rows))];
    wanted &= c.columns;
    if (!wanted) continue;
    found[count] = (row_product_t){args->a_values + element_of(a, inner, m * k),
                                   args->b_values + b.first_element,
                                   args->c_values + c.first_element,
                                   b.columns,
                                   c.columns,
                                   wanted,
                                   n,
                                   args->alpha.value};
    prefetch_block(found[count++].a, m * k);
    prefetch_block(args->c_values + element_of(c, lowest_bit(wanted), m * n), m * n);
    FOR_BITS(rest, wanted & ~asked_for) {
      prefetch_block(args->b_values + element_of(b, lowest_bit(rest), k * n), k * n);
    }
    asked_for |= wanted;
  }
  return count;
}

/* Gives the number of products. */
FUNCTION int64 add_pair_directly(const multiply_direct_t* args, pair_t pair, super_t c) {
  const bool is_fast = has_fast_target();
  spread_norms_t norms = {0};
  row_product_t found[STRIP];
  int64 products = 0;
  FOR_BITS(inners, args->operands.a.grid.supers[pair.a].columns & args->operands.b.grid.supers[pair.b].rows) {
    const int count = find_row_products(args, pair, c, lowest_bit(inners), &norms, found);
    for (const row_product_t* row = found; row < found + count; row++) {
      products += count_bits(row->wanted);
      if (is_fast)
        row_products[(args->m - 1) * DIRECT_LARGEST + args->k - 1](row);
      else
        add_any_row_product(row, args->m, args->k);
    }
  }
  return products;
}

STEP(multiply_direct) {
  const int first = pair_of_group(args->numbering, args->bin, thread.item);
  const int end = end_of_pairs(args->pairs, args->bin.end_pair, first, args->chunk);
  const super_t c = args->c_supers[lower_of(args->pairs[first].key)];
  int64 products = 0;
  for (int i = first; i < end; i++) products += add_pair_directly(args, args->pairs[i], c);
  add_products(args->counters + thread.item % COUNTERS, products, args->m * args->n * args->k);
}

/* ---- Packed superblocks, which the host multiplies only for the first-use check ---- */

STEP(multiply_dense) {
  dense_tile_t tile;
  if (!find_tile(args, thread.item, &tile)) return;
  for (int row = 0; row < args->forms[SIDE_A].width; row++)
    for (int column = 0; column < args->forms[SIDE_B].width; column++) {
      REAL* number = find_in_c(args, &tile, row, column);
      if (number) *number += sum_of_blocks(args, &tile, row, column);
    }
}
