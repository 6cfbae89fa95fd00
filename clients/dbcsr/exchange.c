#include "exchange.h"

#include "buffers.h"
#include "failure.h"
#include "statistics.h"

#include <limits.h>
#include <stdlib.h>

/* ---- Routes ---- */

/* The ranks of a group get a block once between them. It is a node or a pool. */
typedef struct {
  int lines[2], group, node, rank;
} place_t;

static int compare_places(const void* one, const void* other, void* side) {
  const place_t *a = one, *b = other;
  const int lines = a->lines[*(int*)side] - b->lines[*(int*)side];
  return lines ? lines : a->group != b->group ? a->group - b->group : a->rank - b->rank;
}

/* A block goes to one of the group's ranks in the block's line. That is the sender itself if possible.
 * Otherwise the senders, which mostly share a row or a column of the grid, spread over them. */
static void choose_receivers(place_t* places, int count, place_t own, int side, receiver_t* receivers) {
  qsort_r(places, count, sizeof *places, compare_places, &side);
  for (int first = 0, end = 0; first < count; first = end) {
    do end++;
    while (end < count && places[end].lines[side] == places[first].lines[side] &&
           places[end].group == places[first].group);
    int chosen = first + (own.lines[MATRIX_A] + own.lines[MATRIX_B]) % (end - first);
    for (int i = first; i < end; i++) {
      receivers[places[i].rank] = (receiver_t){-1, places[i].node != own.node};
      if (places[i].rank == own.rank) chosen = i;
    }
    receivers[places[chosen].rank].line = places[first].lines[side];
  }
}

/* Leaves the places of the hop's ranks in `places`. */
static void find_hop(const team_t* team, const view_t* c, int group, const hop_t* hop, place_t* places) {
  const place_t own = {{c->prow, c->pcol}, group, team->node_number, hop->comm.rank};
  comm_gather_all(hop->comm, &own, places, sizeof *places);
  for (int side = MATRIX_A; side <= MATRIX_B; side++)
    if (hop->receivers[side]) choose_receivers(places, hop->comm.size, own, side, hop->receivers[side]);
}

/* The pool's lines get the numbers from 1 on, and all others 0. Gives how many there are. */
static int number_lines(const place_t* places, const team_t* team, int side, int* numbers) {
  int count = 0;
  for (const place_t* place = places; place < places + team->node.size; place++)
    if (place->group == team->pool_number && !numbers[place->lines[side]])
      numbers[place->lines[side]] = ++count;
  return count;
}

/* A pool that fills a rectangle of the grid wants all that it can compute. Any other must name its places. */
static void find_parts(routes_t* routes, const place_t* places, const view_t* c, int* const numbers[2]) {
  const team_t* team = routes->team;
  const int counts[] = {number_lines(places, team, MATRIX_A, numbers[MATRIX_A]),
                        number_lines(places, team, MATRIX_B, numbers[MATRIX_B])};
  const bool is_rectangle = counts[MATRIX_A] * counts[MATRIX_B] == team->pool.size;
  const int lengths[] = {c->nrows, c->ncols}, strides[] = {counts[MATRIX_B] + 1, 1};
  for (int side = MATRIX_A; side <= MATRIX_B; side++) {
    routes->share[side] = (double)counts[side] / routes->nlines[side];
    int* parts = routes->parts[side] =
        team->npools > 1 ? attempt_allocation(lengths[side], sizeof(int)) : NULL;
    for (int i = 0; parts && i < lengths[side]; i++) {
      const int number = numbers[side][routes->line_of[side][i]];
      parts[i] = is_rectangle ? number > 0 : number * strides[side];
    }
  }
  routes->wanted_parts =
      is_rectangle ? NULL : attempt_allocation((size_t)(counts[MATRIX_A] + 1) * strides[MATRIX_A], 1);
  for (const place_t* place = places; routes->wanted_parts && place < places + team->node.size; place++)
    if (place->group == team->pool_number)
      routes->wanted_parts[numbers[MATRIX_A][place->lines[MATRIX_A]] * strides[MATRIX_A] +
                           numbers[MATRIX_B][place->lines[MATRIX_B]]] = 1;
}

routes_t routes_find(team_t* team, const view_t* c) {
  routes_t routes = {team,
                     {c->nprows, c->npcols},
                     {c->row_dist, c->col_dist},
                     .share = {1, 1},
                     .hops = {[TO_NODES] = {.comm = team->comm}, [TO_POOLS] = {.comm = team->node}}};
  const bool is_needed[NHOPS] = {[TO_NODES] = team->nnodes > 1, [TO_POOLS] = team->npools > team->nnodes};
  place_t* places = attempt_allocation(team->comm.size, sizeof *places);
  int* numbers[2];
  for (int side = MATRIX_A; side <= MATRIX_B; side++) {
    for (int i = 0; i < NHOPS; i++)
      if (is_needed[i])
        routes.hops[i].receivers[side] = attempt_allocation(routes.hops[i].comm.size, sizeof(receiver_t));
    numbers[side] = attempt_allocation(routes.nlines[side], sizeof(int));
  }
  if (all_are_well(team->comm)) {
    if (is_needed[TO_NODES]) find_hop(team, c, team->node_number, &routes.hops[TO_NODES], places);
    find_hop(team, c, team->pool_number, &routes.hops[TO_POOLS], places);
    find_parts(&routes, places, c, numbers);
  }
  free(places);
  free(numbers[MATRIX_A]);
  free(numbers[MATRIX_B]);
  return routes;
}

void routes_free(routes_t* routes) {
  for (int side = MATRIX_A; side <= MATRIX_B; side++) {
    for (int i = 0; i < NHOPS; i++) free(routes->hops[i].receivers[side]);
    free(routes->parts[side]);
  }
  free(routes->wanted_parts);
}

/* ---- Sending ---- */

enum { BLOCKS, ELEMENTS };

/* What is sent of a block. Packed blocks have no gaps, so the receiver can tell their offsets. */
typedef struct {
  int row, col, change;
} label_t;

/* Each has an entry for each rank, but `line_starts` one for each line and for the end. */
typedef struct {
  int (*sent)[2], (*received)[2]; /* blocks and elements */
  layout_t out[2], in[2];
  int* line_starts;
} tables_t;

static void* allocate_tables(int ranks, int lines, tables_t* tables) {
  enum { COUNTS = 4, ARRAYS = 8 };
  int* numbers = attempt_allocation((size_t)(COUNTS + ARRAYS) * ranks + lines + 1, sizeof(int));
  if (!numbers) return NULL;
  tables->sent = (int(*)[2])numbers;
  tables->received = tables->sent + ranks;
  int* next = (int*)(tables->received + ranks);
  for (int kind = BLOCKS; kind <= ELEMENTS; kind++, next += ARRAYS / 2 * ranks) {
    tables->out[kind] = (layout_t){next, next + ranks};
    tables->in[kind] = (layout_t){next + 2 * ranks, next + 3 * ranks};
  }
  tables->line_starts = next;
  return numbers;
}

/* One operand's blocks on one hop. */
typedef struct {
  const routes_t* routes;
  const hop_t* hop;
  matrix_name_t name;
  const view_t* view;
  piece_t own;
  label_t* labels;
  tables_t tables;
} shipment_t;

static void address(const shipment_t* shipment) {
  const matrix_name_t name = shipment->name;
  const piece_t own = shipment->own;
  const tables_t* tables = &shipment->tables;
  if (own.nblocks == 0) return;
  int* starts = tables->line_starts;
  for (int i = 0; i < own.nblocks; i++) {
    const block_t block = own.blocks[i];
    shipment->labels[i] = (label_t){block.row, block.col, block.change};
    starts[shipment->routes->line_of[name][name == MATRIX_A ? block.row : block.col] + 1]++;
  }
  for (int line = 0; line < shipment->routes->nlines[name]; line++) starts[line + 1] += starts[line];
  for (int rank = 0; rank < shipment->hop->comm.size; rank++) {
    const receiver_t receiver = shipment->hop->receivers[name][rank];
    if (receiver.line < 0 || starts[receiver.line] == starts[receiver.line + 1]) continue;
    const int first = starts[receiver.line], end = starts[receiver.line + 1];
    const int firsts[] = {first, own.blocks[first].offset};
    const int ends[] = {end, end < own.nblocks ? own.blocks[end].offset : own.nelements};
    for (int kind = BLOCKS; kind <= ELEMENTS; kind++) {
      tables->sent[rank][kind] = tables->out[kind].counts[rank] = ends[kind] - firsts[kind];
      tables->out[kind].starts[rank] = firsts[kind];
    }
    const size_t bytes = tables->sent[rank][BLOCKS] * sizeof(label_t) +
                         tables->sent[rank][ELEMENTS] * type_size(shipment->view->type);
    if (rank != shipment->hop->comm.rank) statistics_count_sent(bytes, receiver.is_on_other_node);
  }
}

static piece_t make_room(int ranks, size_t element_size, const tables_t* tables) {
  long long totals[2] = {0, 0};
  for (int kind = BLOCKS; kind <= ELEMENTS; kind++)
    for (int rank = 0; rank < ranks; totals[kind] += tables->received[rank++][kind]) {
      tables->in[kind].counts[rank] = tables->received[rank][kind];
      tables->in[kind].starts[rank] = (int)totals[kind];
    }
  if (totals[ELEMENTS] > INT_MAX)
    note_failure(DBCSR_ACC_ERROR_MEMORY, "a panel has more than %d elements", INT_MAX);
  return (piece_t){attempt_raw_allocation(totals[BLOCKS] * sizeof(block_t)), (int)totals[BLOCKS],
                   (int)totals[ELEMENTS], attempt_buffer(totals[ELEMENTS] * element_size)};
}

static piece_t deliver(const shipment_t* shipment) {
  const comm_t comm = shipment->hop->comm;
  const tables_t* tables = &shipment->tables;
  const size_t element_size = type_size(shipment->view->type);
  comm_all_to_all(comm, tables->sent, tables->received, sizeof *tables->sent);
  piece_t piece = make_room(comm.size, element_size, tables);
  label_t* labels = attempt_raw_allocation(piece.nblocks * sizeof(label_t));
  if (all_are_well(shipment->routes->team->comm) && piece.blocks && labels) {
    comm_exchange(comm, sizeof(label_t), shipment->labels, tables->out[BLOCKS], labels, tables->in[BLOCKS]);
    comm_exchange(comm, element_size, shipment->own.values, tables->out[ELEMENTS], piece.values,
                  tables->in[ELEMENTS]);
    for (int i = 0, offset = 0; i < piece.nblocks;
         offset += block_elements(shipment->view, piece.blocks[i++]))
      piece.blocks[i] = (block_t){labels[i].row, labels[i].col, offset, labels[i].change};
  } else {
    piece_free(&piece);
  }
  free(labels);
  return piece;
}

/* Uses up the shipment's piece. What arrives is all of this rank's line, and so fit for the next hop. */
static piece_t take_hop(shipment_t shipment) {
  const routes_t* routes = shipment.routes;
  void* memory = allocate_tables(shipment.hop->comm.size, routes->nlines[shipment.name], &shipment.tables);
  shipment.labels = attempt_raw_allocation(shipment.own.nblocks * sizeof(label_t));
  piece_t received = {0};
  if (all_are_well(routes->team->comm) && memory && shipment.labels) {
    address(&shipment);
    received = deliver(&shipment);
  }
  free(memory);
  free(shipment.labels);
  piece_free(&shipment.own);
  return received;
}

piece_t exchange(const routes_t* routes, matrix_name_t name, const view_t* view, piece_t own) {
  for (const hop_t* hop = routes->hops; hop < routes->hops + NHOPS; hop++)
    if (hop->receivers[name]) own = take_hop((shipment_t){routes, hop, name, view, .own = own});
  return own;
}
