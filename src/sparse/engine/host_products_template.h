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

/* With no branch on a norm, since those cannot be predicted. */
FUNCTION unsigned passing_columns(const wide_t* norms, unsigned columns, wide_t need) {
  unsigned passing = 0;
  FOR_BITS(rest, columns) passing |= lowest_bit(rest) & (0U - (*norms++ >= need));
  return passing;
}

typedef struct {
  int first_pair, end_pair;
  super_t c;
} direct_task_t;

/* Gives the number of products. */
FUNCTION int64 add_to_segment(const multiply_direct_t* args, direct_task_t task, unsigned row_bit) {
  const segment_t c = args->c_segments[segment_of(task.c, row_bit)];
  const operands_view_t operands = args->operands;
  const int m = args->m, k = args->k;
  const bool is_fast = has_fast_target();
  row_product_t row = {.c = args->c_values + c.first_element,
                       .c_columns = c.columns,
                       .n = args->n,
                       .alpha = args->alpha.value};
  int64 products = 0;
  for (int i = task.first_pair; i < task.end_pair; i++) {
    const super_t a_super = operands.a.grid.supers[args->pairs[i].a],
                  b_super = operands.b.grid.supers[args->pairs[i].b];
    const segment_t a = segment_if_there(operands.a.segments, a_super, row_bit);
    FOR_BITS(rest, a.columns & b_super.rows) {
      const int number = segment_of(b_super, lowest_bit(rest));
      const segment_t b = operands.b.segments[number];
      row.wanted = b.columns & c.columns;
      if (operands.a_needs) {
        const wide_t need = operands.a_needs[block_of(a, lowest_bit(rest))];
        if (operands.b_largest[number] < need) continue;
        row.wanted &= passing_columns(operands.b_norms + b.first_block, b.columns, need);
      }
      if (!row.wanted) continue;
      products += count_bits(row.wanted);
      row.a = args->a_values + element_of(a, lowest_bit(rest), m * k);
      row.b = args->b_values + b.first_element;
      row.b_columns = b.columns;
      if (is_fast)
        row_products[(m - 1) * DIRECT_LARGEST + k - 1](&row);
      else
        add_any_row_product(&row, m, k);
    }
  }
  return products;
}

STEP(multiply_direct) {
  const int first = pair_of_group(args->numbering, args->bin, thread.item);
  const direct_task_t task = {first, end_of_pairs(args->pairs, args->bin.end_pair, first, args->chunk),
                              args->c_supers[lower_of(args->pairs[first].key)]};
  int64 products = 0;
  FOR_BITS(rest, task.c.rows) products += add_to_segment(args, task, lowest_bit(rest));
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
