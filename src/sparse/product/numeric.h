/* The numeric phase, and what its three methods share. kernels/sparse/methods.h explains them. */
#pragma once

#include "sparse/product/panel.h"

enum { ENTRY_FLOPS = 2000 }; /* that take as long as the entry of a stack does beside its arithmetic */

typedef struct {
  int chunk;         /* the pairs of a group */
  dense_form_t form; /* all 0 unless a device has the method's kernel */
} plan_t;

/* Some pairs of a panel, sorted and counted. */
typedef struct {
  panel_t* panel;
  const matrix_t* c;
  int shapes; /* the bins of one method */
  tasks_view_t tasks;
  listing_rules_t rules;
  int ntasks; /* or more */
  int* first_pairs;
  run_t* runs;
  tally_t* tallies;
  bin_t *bins, *device_bins; /* of all methods, with one more for the end */
  plan_t plans[METHODS];     /* of the dense and the direct method */
} numeric_t;

static inline const bin_t* bins_of(const numeric_t* numeric, int method) {
  return numeric->bins + method * numeric->shapes;
}

static inline bin_range_t range_of(const bin_t* first, const bin_t* end) {
  return (bin_range_t){first->first_pair, end->first_pair, first->first_group};
}
