#include "summa.h"

#include "exchange.h"
#include "failure.h"
#include "statistics.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  team_t* team;
  const request_t* request;
  routes_t routes;
  view_t views[NMATRICES]; /* of op(A), op(B) and C */
  piece_t own[NMATRICES];  /* whose values are DBCSR's */
  int* row_blocks;         /* of op(A), over all ranks */
  int npanels;
  int* panel_of;        /* each block of k */
  int* first_blocks[2]; /* of each panel among the own ones of A and of B, and the end */
} summa_t;

static int inner_of(matrix_name_t name, block_t block) { return name == MATRIX_A ? block.col : block.row; }
static int outer_of(matrix_name_t name, block_t block) { return name == MATRIX_A ? block.row : block.col; }

/* ---- Planning ---- */

/* The filter's thresholds must not depend on how the matrices are cut. */
static void count_row_blocks(summa_t* summa, double* counts) {
  const piece_t a = summa->own[MATRIX_A];
  for (int i = 0; i < a.nblocks; i++) counts[a.blocks[i].row]++;
  comm_sum(summa->team->comm, counts, summa->views[MATRIX_A].nrows);
  for (int row = 0; row < summa->views[MATRIX_A].nrows; row++) summa->row_blocks[row] = (int)counts[row];
}

/* What a rank receives of a panel is half its own share of the operands, unless that is tiny or too much for
 * the device. */
static int count_panels(const summa_t* summa, const double bytes[2], int nslabs) {
  enum { LEAST_BYTES = 8 << 20, MOST_BYTES = 1 << 30, DEVICE_SHARE = 16 };
  const team_t* team = summa->team;
  const double needed =
      bytes[MATRIX_A] * summa->routes.share[MATRIX_A] + bytes[MATRIX_B] * summa->routes.share[MATRIX_B];
  const double of_rank = fmax(LEAST_BYTES, (bytes[MATRIX_A] + bytes[MATRIX_B]) / team->comm.size / 2);
  double panels =
      needed / fmin(of_rank * team->pool.size, fmin(MOST_BYTES, team->device_bytes / DEVICE_SHARE));
  comm_max(team->comm, &panels, 1);
  return (int)fmax(1, fmin(ceil(panels) * nslabs, summa->views[MATRIX_B].nrows));
}

/* The panels hold about as many bytes each. `weights` has room for those of A and of B at each block of k. */
static void cut_into_panels(summa_t* summa, int nslabs, double* weights) {
  const int inner = summa->views[MATRIX_B].nrows;
  for (int name = MATRIX_A; name <= MATRIX_B; name++) {
    const view_t* view = &summa->views[name];
    for (const block_t* block = summa->own[name].blocks;
         block < summa->own[name].blocks + summa->own[name].nblocks; block++)
      weights[2 * inner_of(name, *block) + name] +=
          (double)(block_elements(view, *block) * type_size(view->type) + sizeof *block);
  }
  comm_sum(summa->team->comm, weights, 2 * inner);
  double bytes[2] = {0, 0}, before = 0;
  for (int i = 0; i < 2 * inner; i++) bytes[i % 2] += weights[i];
  summa->npanels = count_panels(summa, bytes, nslabs);
  for (int k = 0; k < inner; k++) {
    summa->panel_of[k] = (int)(before * summa->npanels / (bytes[MATRIX_A] + bytes[MATRIX_B] + 1));
    before += weights[2 * k] + weights[2 * k + 1];
  }
}

/* By panel, and within one by line. */
static void sort_operand(summa_t* summa, matrix_name_t name) {
  piece_t* own = &summa->own[name];
  const int lines = summa->routes.nlines[name];
  const size_t buckets = (size_t)summa->npanels * lines;
  int* starts = attempt_allocation(buckets + 1, sizeof(int));
  block_t* sorted = attempt_raw_allocation(own->nblocks * sizeof(block_t));
  int* first_blocks = summa->first_blocks[name] = attempt_allocation(summa->npanels + 1, sizeof(int));
  for (int places = 0; starts && sorted && first_blocks && places <= 1; places++) {
    for (const block_t* block = own->blocks; block < own->blocks + own->nblocks; block++) {
      const size_t bucket = (size_t)summa->panel_of[inner_of(name, *block)] * lines +
                            summa->routes.line_of[name][outer_of(name, *block)];
      if (places)
        sorted[starts[bucket]++] = *block;
      else
        starts[bucket + 1]++;
    }
    for (size_t bucket = 0; !places && bucket < buckets; bucket++) starts[bucket + 1] += starts[bucket];
    for (int panel = 0; !places && panel <= summa->npanels; panel++)
      first_blocks[panel] = starts[(size_t)panel * lines];
  }
  free(starts);
  free(own->blocks);
  own->blocks = sorted;
}

static bool plan(summa_t* summa, int nslabs) {
  const request_t* request = summa->request;
  for (int name = MATRIX_A; name <= MATRIX_B; name++) {
    summa->views[name] = view_of_operand(request, name);
    summa->own[name] = piece_of_operand(request, name);
  }
  summa->views[MATRIX_C] = request->c;
  if (request->keeps_c) summa->own[MATRIX_C] = piece_of_matrix(request, MATRIX_C);
  const size_t rows = request->c.nrows, inner = summa->views[MATRIX_B].nrows;
  double* sums = attempt_allocation(rows + 2 * inner, sizeof *sums);
  summa->row_blocks = attempt_allocation(rows, sizeof(int));
  summa->panel_of = attempt_allocation(inner, sizeof(int));
  summa->routes = routes_find(summa->team, &request->c);
  const bool has_room = all_are_well(summa->team->comm) && sums;
  if (has_room) {
    if (request->options.filter_eps > 0) count_row_blocks(summa, sums);
    cut_into_panels(summa, nslabs, sums + rows);
    sort_operand(summa, MATRIX_A);
    sort_operand(summa, MATRIX_B);
  }
  free(sums);
  return all_are_well(summa->team->comm) && has_room;
}

/* ---- A slab ---- */

typedef struct {
  int first, end; /* block rows */
} slab_t;

/* DBCSR stores the upper block of a symmetric C, and for an odd i + j computes the lower one. */
static int computed_row(const view_t* view, block_t block) {
  return view->symmetry != DBCSR_ACC_GENERAL && (block.row + block.col) % 2 ? block.col : block.row;
}

static piece_t pack_slab(const summa_t* summa, matrix_name_t name, const block_t* blocks, int nblocks,
                         slab_t slab) {
  const view_t* view = &summa->views[name];
  block_t* selected = attempt_raw_allocation(nblocks * sizeof(block_t));
  int count = 0;
  for (int i = 0; selected && i < nblocks; i++)
    if (name == MATRIX_B ||
        (computed_row(view, blocks[i]) >= slab.first && computed_row(view, blocks[i]) < slab.end))
      selected[count++] = blocks[i];
  const piece_t piece = piece_pack(view, selected, count, summa->own[name].values);
  free(selected);
  return piece;
}

static c_dbcsr_acc_product_t* begin_slab(const summa_t* summa, slab_t slab) {
  const request_t* request = summa->request;
  const piece_t own = summa->own[MATRIX_C];
  upload_t upload = {MATRIX_C, &request->c, pack_slab(summa, MATRIX_C, own.blocks, own.nblocks, slab),
                     .row_parts = summa->routes.parts[MATRIX_A], .col_parts = summa->routes.parts[MATRIX_B]};
  statistics_lap(PHASE_READ);
  pooled_upload(summa->team, &upload, 1);
  piece_free(&upload.piece);
  c_dbcsr_acc_sparse_options_t options = request->options;
  options.transa = options.transb = 'N';
  options.k = (c_dbcsr_acc_range_t){0, 0};
  options.row_blocks = summa->row_blocks;
  options.wanted_parts = summa->routes.wanted_parts;
  return pooled_begin(summa->team, request->beta, &options);
}

/* The device sees only the panel's blocks of k, which it counts from 0. */
static void add_panel(const summa_t* summa, slab_t slab, int first_k, int end_k,
                      c_dbcsr_acc_product_t* product) {
  const int panel = summa->panel_of[first_k];
  view_t views[] = {summa->views[MATRIX_A], summa->views[MATRIX_B]};
  views[MATRIX_A].ncols = views[MATRIX_B].nrows = end_k - first_k;
  views[MATRIX_A].col_sizes += first_k;
  views[MATRIX_B].row_sizes += first_k;
  upload_t uploads[] = {{MATRIX_A, &views[MATRIX_A], .row_parts = summa->routes.parts[MATRIX_A]},
                        {MATRIX_B, &views[MATRIX_B], .col_parts = summa->routes.parts[MATRIX_B]}};
  for (int name = MATRIX_A; name <= MATRIX_B; name++) {
    const int* first = summa->first_blocks[name] + panel;
    piece_t own = pack_slab(summa, name, summa->own[name].blocks + first[0], first[1] - first[0], slab);
    piece_crop_k(summa->request, name, &summa->views[name], own);
    for (int i = 0; i < own.nblocks; i++)
      *(name == MATRIX_A ? &own.blocks[i].col : &own.blocks[i].row) -= first_k;
    statistics_lap(PHASE_READ);
    uploads[name].piece = exchange(&summa->routes, name, &views[name], own);
    statistics_lap(PHASE_EXCHANGE);
  }
  pooled_upload(summa->team, uploads, 2);
  piece_free(&uploads[MATRIX_A].piece);
  piece_free(&uploads[MATRIX_B].piece);
  pooled_add(product, summa->request->alpha, MATRIX_B);
}

/* Gives the counts of this rank's piece. */
static piece_t multiply_slab(const summa_t* summa, slab_t slab, double* flops) {
  const int inner = summa->views[MATRIX_B].nrows;
  c_dbcsr_acc_product_t* product = begin_slab(summa, slab);
  for (int first = 0, end = 0; first < inner && all_are_well(summa->team->comm); first = end) {
    statistics_lap(PHASE_WAIT);
    while (end < inner && summa->panel_of[end] == summa->panel_of[first]) end++;
    add_panel(summa, slab, first, end, product);
  }
  return pooled_finish(summa->team, product, &summa->request->c, flops);
}

/* ---- The whole ---- */

/* DBCSR needs the size of C beforehand, so the slabs wait in memory of ours. */
static result_t multiply_slabs(const summa_t* summa, int nslabs, double* flops) {
  const view_t* c = &summa->request->c;
  piece_t* pieces = attempt_allocation(nslabs, sizeof *pieces);
  for (int i = 0; i < nslabs && all_are_well(summa->team->comm) && pieces; i++) {
    const slab_t slab = {(int)((long long)c->nrows * i / nslabs),
                         (int)((long long)c->nrows * (i + 1) / nslabs)};
    pieces[i] = multiply_slab(summa, slab, flops);
    pieces[i].blocks = attempt_allocation(pieces[i].nblocks, sizeof(block_t));
    pieces[i].values = attempt_raw_allocation(pieces[i].nelements * type_size(c->type));
    pooled_download(summa->team, c, pieces[i]);
  }
  const result_t result = result_of_pieces(summa->request, pieces, pieces ? nslabs : 0);
  free(pieces);
  return result;
}

result_t multiply_by_summa(team_t* team, const request_t* request, int nslabs, double* flops) {
  summa_t summa = {.team = team, .request = request};
  result_t result = {0};
  const bool is_planned = plan(&summa, nslabs);
  if (is_planned && nslabs > 1) {
    result = multiply_slabs(&summa, nslabs, flops);
  } else if (is_planned) {
    result_make_room(request, &result, multiply_slab(&summa, (slab_t){0, request->c.nrows}, flops));
    pooled_download(team, &request->c, result.piece);
  }
  routes_free(&summa.routes);
  for (int name = 0; name < NMATRICES; name++) free(summa.own[name].blocks);
  free(summa.first_blocks[MATRIX_A]);
  free(summa.first_blocks[MATRIX_B]);
  free(summa.row_blocks);
  free(summa.panel_of);
  return result;
}
