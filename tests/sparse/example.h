/* Seeded random products, checked against the reference. */
#pragma once

#include "copies.h"
#include "reference.h"

static const double ONE[] = {1, 0}, ZERO[] = {0, 0};

/* What an example may vary, beside its sizes, patterns and factors. */
enum {
  TRANSPOSES = 1,
  SYMMETRIES = 2,
  LIMITS = 4,
  FILTER = 8,
  RETAINING = 16,
  ZERO_ALPHA = 32,
  ROW_BLOCKS = 64,
  STEPS = 128,
  ALL_FEATURES = 255
};

typedef struct {
  libsmm_acc_data_t type;
  int m, n, k; /* in blocks; those that a symmetry ties to m or k are not read */
  const int* sizes;
  int nsizes;
  double percent, percent_of_c;
  double complex alpha, beta;
  options_t options;
  int symmetries[3];               /* of A, B and C, as places in all_symmetries */
  bool has_limits, has_row_blocks; /* the limits and the counts are random */
  int steps;                       /* pairs of A and B; 0 is one pair in one call */
} example_t;

/* Gives the library's report. */
report_t check_example(uint64_t seed, example_t example);
/* Has fewer than `most_rows` block rows and columns. */
example_t random_example(uint64_t* state, libsmm_acc_data_t type, int features, int most_rows);
/* `count` random examples of each of the first `ntypes` types. */
void check_random_examples(int ntypes, int features, int count, int most_rows);
/* Multiplies, and checks the result, the report and that A and B are as they were. */
report_t check_product(uint64_t* state, double complex alpha, const dense_t* a, const dense_t* b,
                       double complex beta, const dense_t* c, const options_t* options);

/* For values that check_same cannot compare. Free them. `offsets` gets the start of each block, row by row.
 */
double* download_doubles(sparse_t* sparse, int* offsets);
