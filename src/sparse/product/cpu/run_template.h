/* A run_function_t for one NUMBER and width. */
typedef NUMBER vector_t __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(NUMBER)), may_alias));

/* A part of C that stays in registers over the whole run. */
typedef struct {
  const NUMBER *a, *b; /* moved on to its first row and column */
  NUMBER* c;
  int rows;
} NAMED(part);

/* The last vector ends with the last row, so it may overlap the one before, and nothing beyond a block is
 * touched. */
TARGET FUNCTION void NAMED(add_to_part)(const factors_t* factors, const term_t* terms, int count,
                                        NAMED(part) part, int vectors, int columns) {
  const size_t m = factors->dims.m, k = factors->dims.k;
  size_t row[RUN_VECTORS];
  vector_t sums[MOST_RUN_COLUMNS][RUN_VECTORS] = {0};
  UNROLLED (v, vectors) row[v] = v < vectors - 1 ? v * WIDTH : part.rows - WIDTH;
  do {
    const NUMBER *a = part.a + terms->a, *b = part.b + terms->b, *end = b + k;
    do {
      UNROLLED (j, columns) {
        UNROLLED (v, vectors) sums[j][v] += *(const vector_t*)(a + row[v]) * b[j * k];
      }
      a += m;
    } while (++b != end);
    terms++;
  } while (--count);
  const NUMBER alpha = (NUMBER)factors->alpha;
  UNROLLED (j, columns) {
    UNROLLED (v, vectors) sums[j][v] = *(vector_t*)(part.c + j * m + row[v]) + alpha * sums[j][v];
    UNROLLED (v, vectors) {
      *(vector_t*)(part.c + j * m + row[v]) = sums[j][v];
    }
  }
}

TARGET FUNCTION void NAMED(add_to_columns)(const factors_t* factors, const term_t* terms, int count,
                                           NAMED(part) part, int columns) {
  if (part.rows > 2 * WIDTH)
    NAMED(add_to_part)(factors, terms, count, part, 3, columns);
  else
    NAMED(add_to_part)(factors, terms, count, part, 2, columns);
}

/* Rows and columns are cut evenly, since a small rest would have too few sums to keep the arithmetic busy. So
 * no part has fewer than half the most columns, nor rows for only one vector. */
TARGET static void NAMED(add_run)(const factors_t* factors, const term_t* terms, int count, void* c) {
  const int m = factors->dims.m, n = factors->dims.n, k = factors->dims.k;
  for (int j = 0, columns = 0; j < n; j += columns) {
    columns = even_piece(n - j, RUN_COLUMNS);
    for (int i = 0, rows = 0; i < m; i += rows) {
      rows = min_int(m - i, WIDTH * even_piece(ceil_div(m - i, WIDTH), RUN_VECTORS));
      const NAMED(part) part = {(const NUMBER*)factors->a + i, (const NUMBER*)factors->b + j * k,
                                (NUMBER*)c + i + j * m, rows};
      switch (columns) {
#if RUN_COLUMNS == 8
      case 8: NAMED(add_to_columns)(factors, terms, count, part, 8); break;
      case 7: NAMED(add_to_columns)(factors, terms, count, part, 7); break;
      case 6: NAMED(add_to_columns)(factors, terms, count, part, 6); break;
      case 5: NAMED(add_to_columns)(factors, terms, count, part, 5); break;
#else
      case 3: NAMED(add_to_columns)(factors, terms, count, part, 3); break;
#endif
      default: NAMED(add_to_columns)(factors, terms, count, part, 4); break;
      }
    }
  }
}
