#include "sparse/product/costs.h"

/* They were measured on an H200. Only their ratios count. */
static const costs_t BUILT_IN = {.entry = 120000,
                                 .stack_flop = 28,
                                 .test = 8000,
                                 .dense_flop = 23,
                                 .dense_pair = 5,
                                 .direct_step = 200000,
                                 .direct_flop = 100};

costs_t costs_in_force(const engine_t* engine) {
  (void)engine;
  return BUILT_IN;
}
