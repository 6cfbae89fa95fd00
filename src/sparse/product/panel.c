#include "sparse/product/panel.h"

#include "model/settings.h"
#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/product/costs.h"
#include "util/numbers.h"

#include <math.h>

portions_t usual_portions(const engine_t* engine) {
  enum { TILES_PER_UNIT = 48, PACKED_SHARE = 16 };
  const c_dbcsr_acc_device_info_t* device = engine->stream ? &engine->stream->device->hardware.info : NULL;
  if (!device || engine_is_cpu(engine))
    return (portions_t){.candidates = 1 << 20,
                        .products = 1 << 20,
                        .tries_all_strips = true,
                        .shortest_run = 4,
                        .most_packed = device ? device->memory_bytes / PACKED_SHARE : 0};
  return (portions_t){.candidates = 1 << 21,
                      .products = 1 << 23,
                      .tries_all_strips = true,
                      .shortest_run = 12,
                      .least_uniform_cost = 2e8, /* what a large GPU does in the time of a few launches */
                      .most_transposed = 1 << 30,
                      .most_packed = device->memory_bytes / PACKED_SHARE,
                      .least_packed_flops = 6e6 * device->compute_units,
                      .busy_tiles = TILES_PER_UNIT * device->compute_units,
                      .costs = costs_in_force(engine)};
}

double panel_products(const panel_t* panel) {
  return (double)panel->a.pattern.nblocks * panel->b.pattern.nblocks / panel->b.rows->count;
}

/* Long chunks save updates of C. But a small C has too little work for the device, unless k is cut. */
int chunk_for(const panel_t* panel, double items, double wanted_items) {
  const int strips = panel->b.rows->nstrips;
  if (settings()->reproducible) return strips; /* chunks add to C in any order */
  return ceil_div(strips, clamp_int(ceil(wanted_items / items), 1, strips));
}

static status_t find_thresholds(panel_t* panel, wide_t** thresholds) {
  engine_t* engine = panel->engine;
  const axis_t* rows = panel->a.rows;
  int* row_blocks = NULL;
  if (panel->options->row_blocks) {
    TRY(SCRATCH(engine, rows->count, &row_blocks));
    TRY(transfer_send(engine, panel->options->row_blocks, row_blocks, rows->count * sizeof(int)));
  }
  int exponent = 0;
  const float mantissa = (float)frexp(panel->options->filter_eps, &exponent);
  TRY(SCRATCH(engine, rows->nstrips * STRIP, thresholds));
  return RUN(engine, set_threshold, 1, .a = panel->a.pattern.index, .rows = rows->view,
             .row_blocks = row_blocks, .thresholds = *thresholds, .is_too_wide = panel->is_too_wide,
             .items = rows->nstrips * STRIP, .eps = widen(mantissa, exponent));
}

status_t panel_view_operands(panel_t* panel) {
  engine_t* engine = panel->engine;
  const pattern_t *a = &panel->a.pattern, *b = &panel->b.pattern;
  panel->operands = (operands_view_t){.a = a->index, .b = b->index};
  if (panel->options->filter_eps == 0) return 0;

  wide_t *thresholds = NULL, *a_norms = NULL, *b_norms = NULL, *a_needs = NULL, *b_largest = NULL;
  TRY(SCRATCH(engine, 1, &panel->is_too_wide));
  TRY(find_thresholds(panel, &thresholds));
  TRY(matrix_norms(engine, &panel->a, (const double[]){1, 0}, &a_norms));
  if (panel->a.values == panel->b.values && hypot(panel->alpha[0], panel->alpha[1]) == 1)
    b_norms = a_norms;
  else
    TRY(matrix_norms(engine, &panel->b, panel->alpha, &b_norms));
  TRY(SCRATCH(engine, a->nblocks, &a_needs));
  TRY(RUN(engine, set_needs, (double)a->nblocks / a->nsegments, a->index, a_norms, thresholds, a_needs,
          panel->is_too_wide, a->nsegments));
  TRY(SCRATCH(engine, b->nsegments, &b_largest));
  TRY(RUN(engine, find_largest, 1, b->index.segments, b_norms, b_largest, panel->is_too_wide, b->nsegments));
  panel->operands = (operands_view_t){a->index, b->index, a_needs, b_norms, b_largest};
  return 0;
}

status_t panel_end_phase(panel_t* panel, int phase) {
  if (!panel->options->time_phases) return 0;
  TRY(engine_wait(panel->engine));
  const double now = seconds_now();
  panel->report->seconds[phase] += now - panel->phase_began;
  panel->phase_began = now;
  return 0;
}
