/* What the phases of a product know of one pair of panels. */
#pragma once

#include "sparse/matrix/matrix.h"

typedef c_dbcsr_acc_sparse_options_t options_t;
typedef c_dbcsr_acc_sparse_report_t report_t;

/* How much is in memory at once, and what pays. */
typedef struct {
  int candidates, products;  /* the most at a time */
  bool tries_all_strips;     /* where that is cheap */
  int shortest_run;          /* of products into one block of C, where the matrices allow it */
  double least_uniform_cost; /* in flops: a shape with less work goes to a mixed stack */
  size_t most_transposed;    /* bytes of B that may be held a second time */
  size_t most_packed;        /* bytes of A and B up to which they may be packed */
  double least_packed_flops; /* of a panel: less is not worth the launches for packing */
  double busy_tiles;         /* that keep the device busy */
  costs_t costs;
  bool has_stacks_only;
  bool is_verified; /* each portion, by a second one with stacks alone */
} portions_t;

typedef struct {
  engine_t* engine;
  const options_t* options;
  portions_t portions;
  double alpha[2];
  matrix_t a, b; /* after op, mirroring and cropping */
  operands_view_t operands;
  unsigned* is_too_wide; /* on the device: see filter.h */
  void* b_transposed;    /* a copy of B's values, or NULL */
  counter_t** counters;  /* the product's, for the direct method; NULL until that needs them */
  report_t* report;
  double phase_began;
} panel_t;

portions_t usual_portions(const engine_t* engine);
/* About how many products there are before the filter, if the blocks are spread evenly along k. */
double panel_products(const panel_t* panel);
/* The pairs of a chunk for the dense or the direct kernel, which would have so many items if k were not cut.
 */
int chunk_for(const panel_t* panel, double items, double wanted_items);
/* Sets `operands`, with what the filter needs. A and B have blocks. */
status_t panel_view_operands(panel_t* panel);
/* If the options ask for it: waits, and adds the time since the last such call to the report. */
status_t panel_end_phase(panel_t* panel, int phase);
