#include "sparse/product/direct.h"

#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/product/packed.h"
#include "util/numbers.h"

int direct_offer_on_cpu(numeric_t* numeric) {
  const panel_t* panel = numeric->panel;
  if (!engine_is_cpu(panel->engine) || type_is_complex(panel->engine->type) ||
      panel->portions.has_stacks_only)
    return 0;
  /* One thread does all that adds to a superblock of C. */
  numeric->plans[BY_DIRECT].chunk = panel->b.rows->nstrips;
  return DIRECT_LARGEST;
}

static status_t open_counters(panel_t* panel) {
  if (*panel->counters) return 0;
  TRY(pool_allocate(panel->engine, COUNTERS * sizeof(counter_t), (void*)panel->counters));
  pool_hold(panel->engine, *panel->counters);
  return transfer_zeros(panel->engine, *panel->counters, COUNTERS * sizeof(counter_t));
}

static status_t multiply_on_cpu(const numeric_t* numeric, const bin_t* bin) {
  const panel_t* panel = numeric->panel;
  const type_t type = panel->engine->type;
  return RUN(panel->engine, multiply_direct, STRIP * STRIP, .operands = panel->operands,
             .c_supers = numeric->tasks.c_supers, .c_segments = numeric->tasks.c_segments,
             .pairs = numeric->tasks.pairs, .numbering = numeric->tasks.numbering,
             .a_values = panel->a.values, .b_values = panel->b.values, .c_values = numeric->c->values,
             .counters = *panel->counters, .items = bin[1].first_group - bin->first_group,
             .chunk = numeric->plans[BY_DIRECT].chunk, .m = bin->m, .n = bin->n, .k = bin->k,
             .bin = range_of(bin, bin + 1), .alpha = scalar_of(type, panel->alpha[0]));
}

status_t direct_multiply(const numeric_t* numeric) {
  panel_t* panel = numeric->panel;
  engine_t* engine = panel->engine;
  const bin_t *first = bins_of(numeric, BY_DIRECT), *end = bins_of(numeric, BY_DIRECT + 1);
  if (first->first_pair == end->first_pair) return 0;
  TRY(open_counters(panel));
  if (engine_is_cpu(engine)) {
    for (const bin_t* bin = first; bin < end; bin++) TRY(multiply_on_cpu(numeric, bin));
    return 0;
  }
  TRY(packed_multiply(numeric, BY_DIRECT));
  return RUN(engine, count_passing, STRIP, panel->operands, numeric->tasks.c_supers,
             numeric->tasks.c_segments, numeric->tasks.pairs + first->first_pair, *panel->counters,
             end->first_pair - first->first_pair, !numeric->c->symmetry && !panel->options->retain_sparsity);
}

status_t direct_report(engine_t* engine, const counter_t* counters, report_t* report) {
  counter_t counted[COUNTERS];
  if (!counters) return engine_wait(engine);
  TRY(transfer_fetch(engine, counters, counted, sizeof counted));
  for (const counter_t* counter = counted; counter < counted + COUNTERS; counter++) {
    const int64 products = key_of((int)counter->products[1], counter->products[0]);
    report->products += products;
    report->direct_products += products;
    report->flops +=
        product_flops(engine->type, 1, 1, 1) * (double)key_of((int)counter->volume[1], counter->volume[0]);
  }
  return 0;
}
