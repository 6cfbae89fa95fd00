#include "sparse/product/methods.h"

#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/product/cpu/filled.h"
#include "sparse/product/direct.h"
#include "sparse/product/packed.h"
#include "sparse/product/stacks.h"
#include "util/numbers.h"

#include <stdlib.h>

/* ---- Choosing ---- */

static status_t sort_into_bins(numeric_t* numeric, list_t* pairs) {
  const panel_t* panel = numeric->panel;
  const axis_t *rows = panel->a.rows, *inner = panel->b.rows, *columns = panel->b.columns;
  bin_pair_t choice = {.operands = panel->operands,
                       .c = numeric->c->pattern.index.grid,
                       .row_strips = rows->view.strips,
                       .inner_strips = inner->view.strips,
                       .column_strips = columns->view.strips,
                       .is_too_wide = panel->is_too_wide,
                       .pairs = (pair_t*)pairs->records,
                       .items = pairs->size,
                       .row_kinds = (short)rows->nkinds,
                       .inner_kinds = (short)inner->nkinds,
                       .column_kinds = (short)columns->nkinds,
                       .parts = (short)type_parts(numeric->c->type),
                       .subtracts = (short)numeric->rules.subtracts,
                       .halves = numeric->c->symmetry != 0,
                       .costs = panel->portions.costs};
  choice.largest_unpacked = (short)direct_offer_on_cpu(numeric);
  choice.costs.dense_flop *= packed_offer(numeric, BY_DENSE);
  choice.costs.direct_flop *= packed_offer(numeric, BY_DIRECT);
  choice.direct_form = numeric->plans[BY_DIRECT].form.panels[SIDE_B];
  TRY(panel->engine->run(panel->engine, STEP_bin_pair, 1, &choice));
  return list_sort(panel->engine, pairs);
}

/* ---- Counting ---- */

/* For a few pairs, room for the most tasks that they can have costs less than waiting for the number. */
static status_t number_all_work(numeric_t* numeric) {
  enum { FEW_PAIRS = 1024 };
  engine_t* engine = numeric->panel->engine;
  numbering_t *numbering = NULL, total = {.tasks = (int64)numeric->rules.npairs * STRIP};
  TRY(SCRATCH(engine, numeric->rules.npairs + 1, &numbering));
  numeric->tasks.numbering = numbering;
  TRY(RUN(engine, number_work, 1, .pairs = numeric->tasks.pairs, .c_supers = numeric->tasks.c_supers,
          .numbering = numbering, .items = numeric->rules.npairs, .shapes = numeric->shapes,
          .chunk = numeric->rules.chunk, .dense_chunk = numeric->plans[BY_DENSE].chunk,
          .direct_chunk = numeric->plans[BY_DIRECT].chunk));
  TRY(SCAN(engine, numbering, numeric->rules.npairs));
  if (numeric->rules.npairs > FEW_PAIRS || engine_is_cpu(engine))
    TRY(transfer_fetch(engine, numbering + numeric->rules.npairs, &total, sizeof total));
  numeric->ntasks = (int)total.tasks;
  TRY(SCRATCH(engine, total.tasks, &numeric->first_pairs));
  TRY(SCRATCH(engine, total.tasks * STRIP, &numeric->runs));
  return SCRATCH(engine, total.tasks + 1, &numeric->tallies);
}

static status_t count(numeric_t* numeric) {
  panel_t* panel = numeric->panel;
  engine_t* engine = panel->engine;
  TRY(number_all_work(numeric));
  TRY(RUN(engine, count_products, STRIP, numeric->tasks, numeric->first_pairs, numeric->runs, numeric->ntasks,
          numeric->rules));
  TRY(RUN(engine, tally_task, 1, numeric->tasks, numeric->first_pairs, numeric->runs, numeric->tallies,
          numeric->ntasks, numeric->rules));
  TRY(SCAN(engine, numeric->tallies, numeric->ntasks));

  const int nbins = METHODS * numeric->shapes;
  const double flops = product_flops(numeric->c->type, 1, 1, 1);
  TRY(SCRATCH(engine, nbins + 1, &numeric->device_bins));
  TRY(RUN(engine, describe_bin, 1, .tasks = numeric->tasks, .before = numeric->tallies,
          .bins = numeric->device_bins, .items = nbins + 1, .npairs = numeric->rules.npairs,
          .shapes = numeric->shapes, .inner_kinds = panel->b.rows->nkinds,
          .column_kinds = panel->b.columns->nkinds,
          .least_volume = (int64)(panel->portions.least_uniform_cost / flops),
          .entry_volume = (int64)(ENTRY_FLOPS / flops)));
  TRY(transfer_fetch(engine, numeric->device_bins, numeric->bins, (nbins + 1) * sizeof(bin_t)));
  panel->report->flops += flops * (double)numeric->bins[nbins].before.done_volume;
  panel->report->products += numeric->bins[nbins].before.done;
  panel->report->dense_products += numeric->bins[nbins].before.done - bins_of(numeric, BY_DENSE)->before.done;
  return panel_end_phase(panel, DBCSR_ACC_PHASE_COUNT);
}

/* ---- The whole ---- */

static status_t run(numeric_t* numeric, list_t* pairs) {
  engine_t* engine = numeric->panel->engine;
  TRY(sort_into_bins(numeric, pairs));
  numeric->tasks.pairs = (const pair_t*)pairs->records;
  TRY(count(numeric));
  TRY(packed_multiply(numeric, BY_DENSE));
  TRY(direct_multiply(numeric));
  TRY(panel_end_phase(numeric->panel, DBCSR_ACC_PHASE_MULTIPLY));
  TRY(stacks_multiply(numeric));
  pool_done_with(engine, numeric->device_bins);
  pool_done_with(engine, numeric->tallies);
  pool_done_with(engine, numeric->runs);
  pool_done_with(engine, numeric->first_pairs);
  pool_done_with(engine, numeric->tasks.numbering);
  return 0;
}

static status_t multiply_in_bins(panel_t* panel, list_t* pairs, const matrix_t* c, bool* is_all_stacks) {
  const int shapes = panel->a.rows->nkinds * panel->b.rows->nkinds * panel->b.columns->nkinds;
  if (shapes == 0 || pairs->size == 0) return 0;
  const bool subtracts = panel->operands.a_needs && !panel->options->keep_small_products;
  numeric_t numeric = {
      .panel = panel,
      .c = c,
      .shapes = shapes,
      .tasks = {panel->operands, c->pattern.index.grid.supers, c->pattern.index.segments, NULL, NULL},
      .rules = {pairs->size, stacks_chunk(panel, pairs->size), shapes, subtracts},
      .bins = calloc(METHODS * shapes + 1, sizeof(bin_t)),
      .plans = {[BY_DENSE].chunk = 1, [BY_DIRECT].chunk = 1}};
  if (!numeric.bins) return fail_host_memory(METHODS * shapes * sizeof(bin_t));
  const status_t status = run(&numeric, pairs);
  if (bins_of(&numeric, BY_DENSE)->first_pair < bins_of(&numeric, METHODS)->first_pair)
    *is_all_stacks = false;
  free(numeric.bins);
  return status;
}

status_t numeric_phase(panel_t* panel, list_t* pairs, const matrix_t* c, bool* is_all_stacks) {
  list_t rest = {0};
  TRY(multiply_filled_pairs(panel, *pairs, c, &rest));
  if (!rest.records) return multiply_in_bins(panel, pairs, c, is_all_stacks);
  *is_all_stacks = false;
  TRY(multiply_in_bins(panel, &rest, c, is_all_stacks));
  pool_done_with(panel->engine, rest.records);
  return 0;
}
