/* The steps in kernels/sparse, as C. Only host_steps_template.h calls them; all else uses their types. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifndef REAL
#  define REAL double
#  define REAL_BYTES 8
#endif
#define GLOBAL
#define FUNCTION static inline __attribute__((always_inline))
#define count_bits(bits) __builtin_popcount(bits)
#define read_bits(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define set_bits(word, bits) __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)

#define add_to_word(word, number) __atomic_fetch_add(word, number, __ATOMIC_RELAXED)

typedef int64_t int64;

typedef union {
  float value;
  int bits;
} float_or_bits_t;

FUNCTION int as_int(float value) { return (float_or_bits_t){.value = value}.bits; }
FUNCTION float as_float(int bits) { return (float_or_bits_t){.bits = bits}.value; }

/* clang-format off */
#include "../../../kernels/sparse/layout.h"
#include "../../../kernels/sparse/wide.h"
#include "../../../kernels/sparse/lists.h"
#include "../../../kernels/sparse/pattern.h"
#include "../../../kernels/sparse/block_lists.h"
#include "../../../kernels/sparse/values.h"
#include "../../../kernels/sparse/squares.h"
#include "../../../kernels/sparse/filter.h"
#include "../../../kernels/sparse/pairs.h"
#include "../../../kernels/sparse/methods.h"
#include "../../../kernels/sparse/stacks.h"
#include "../../../kernels/sparse/direct.h"
#include "../../../kernels/sparse/dense.h"
#include "../../../kernels/sparse/combine.h"
#include "../../../kernels/sparse/reduce.h"
#include "../../../kernels/sparse/rows.h"
/* clang-format on */

/* The families of steps, each of which is one kernel on a device. */
typedef enum {
  INDEX_STEPS,
  ELEMENT_STEPS,
  PRODUCT_STEPS,
  ALGEBRA_STEPS,
  DIRECT_STEP,
  DENSE_STEP,
  STEP_FAMILIES,
  HOST_ONLY
} step_family_t;

/* What the host must know of the dense kernel. */
typedef struct {
  panel_form_t panels[2];
  int lanes; /* of a team */
} dense_form_t;

/* Each step with its family, and the flops that take a core as long as one part of an item. */
#define EACH_STEP(X)                                                                                         \
  X(sum_chunk, INDEX_STEPS, 4000)                                                                            \
  X(scan_chunk, INDEX_STEPS, 4000)                                                                           \
  X(sort_run, INDEX_STEPS, 2000)                                                                             \
  X(merge_chunk, INDEX_STEPS, 2000)                                                                          \
  X(mark_first, INDEX_STEPS, 50)                                                                             \
  X(keep_marked, INDEX_STEPS, 50)                                                                            \
  X(start_draft, INDEX_STEPS, 10)                                                                            \
  X(key_super, INDEX_STEPS, 50)                                                                              \
  X(mark_segment, INDEX_STEPS, 1000)                                                                         \
  X(measure_super, INDEX_STEPS, 500)                                                                         \
  X(write_super, INDEX_STEPS, 200)                                                                           \
  X(list_segment, INDEX_STEPS, 50)                                                                           \
  X(admit_block, INDEX_STEPS, 100)                                                                           \
  X(expand_block, INDEX_STEPS, 100)                                                                          \
  X(key_block, INDEX_STEPS, 50)                                                                              \
  X(mark_block, INDEX_STEPS, 400)                                                                            \
  X(rank_block, INDEX_STEPS, 50)                                                                             \
  X(unrank_block, INDEX_STEPS, 200)                                                                          \
  X(pack_block, INDEX_STEPS, 50)                                                                             \
  X(gather_block, ELEMENT_STEPS, 100)                                                                        \
  X(scatter_block, ELEMENT_STEPS, 100)                                                                       \
  X(scale_segment, ELEMENT_STEPS, 100)                                                                       \
  X(weigh_segment, ELEMENT_STEPS, 1000)                                                                      \
  X(set_threshold, PRODUCT_STEPS, 1000)                                                                      \
  X(set_needs, PRODUCT_STEPS, 100)                                                                           \
  X(find_largest, PRODUCT_STEPS, 200)                                                                        \
  X(try_strip, PRODUCT_STEPS, 200)                                                                           \
  X(key_segment, PRODUCT_STEPS, 200)                                                                         \
  X(count_candidates, PRODUCT_STEPS, 10000)                                                                  \
  X(try_candidate, PRODUCT_STEPS, 500)                                                                       \
  X(screen_pair, PRODUCT_STEPS, 50)                                                                          \
  X(mark_pair, PRODUCT_STEPS, 1000)                                                                          \
  X(bin_pair, PRODUCT_STEPS, 200)                                                                            \
  X(number_work, PRODUCT_STEPS, 200)                                                                         \
  X(count_products, PRODUCT_STEPS, 1000)                                                                     \
  X(tally_task, PRODUCT_STEPS, 500)                                                                          \
  X(describe_bin, PRODUCT_STEPS, 500)                                                                        \
  X(list_products, PRODUCT_STEPS, 1000)                                                                      \
  X(claim_panels, ELEMENT_STEPS, 200)                                                                        \
  X(place_pair, ELEMENT_STEPS, 200)                                                                          \
  X(pack_panel, ELEMENT_STEPS, 200)                                                                          \
  X(count_passing, PRODUCT_STEPS, 5000)                                                                      \
  X(combine_chunk, ALGEBRA_STEPS, 200)                                                                       \
  X(combine_segment, ALGEBRA_STEPS, 100)                                                                     \
  X(key_supers, ALGEBRA_STEPS, 50)                                                                           \
  X(fold_summaries, ALGEBRA_STEPS, 300)                                                                      \
  X(dot_packs, ALGEBRA_STEPS, 3000)                                                                          \
  X(max_packs, ALGEBRA_STEPS, 3000)                                                                          \
  X(dot_segment, ALGEBRA_STEPS, 10000)                                                                       \
  X(trace_block, ALGEBRA_STEPS, 200)                                                                         \
  X(bound_rows, ALGEBRA_STEPS, 5000)                                                                         \
  X(multiply_rows, ALGEBRA_STEPS, 5000)                                                                      \
  X(multiply_direct, HOST_ONLY, 20000)                                                                       \
  X(multiply_dense, DENSE_STEP, 0)

#define STEP_NUMBER(name, family, flops) STEP_##name,
enum { EACH_STEP(STEP_NUMBER) NSTEPS };
