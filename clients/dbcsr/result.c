#include "result.h"

#include "buffers.h"
#include "failure.h"
#include "statistics.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLACK = 8 }; /* a guess may be off by one part in so many */

/* An iteration repeats a few kinds of product, whose sizes change little. */
typedef struct {
  int nblocks, nelements;
} counts_t;

static counts_t* last_counts(const request_t* request) {
  enum { KINDS = 61, MIX = 31 };
  static counts_t counts[KINDS];
  const int traits[] = {
      request->m,          request->n,          request->k,       request->a.symmetry,
      request->b.symmetry, request->c.symmetry, request->keeps_c, request->call->a == request->call->b};
  unsigned kind = 0;
  for (size_t i = 0; i < sizeof traits / sizeof *traits; i++) kind = kind * MIX + traits[i];
  return &counts[kind % KINDS];
}

static void allocate(const request_t* request, result_t* result, int nblocks, int room) {
  result->matrix = adapter_create_like(request->call->c);
  result->room = room;
  result->piece.values = adapter_make_room(result->matrix, nblocks, room);
  ask_for_huge_pages(result->piece.values, room * type_size(request->c.type));
}

result_t result_prepare(const request_t* request) {
  enum { LEAST_BYTES = 256 << 10 };
  const view_t* c = &request->c;
  const counts_t guess =
      request->options.retain_sparsity ? (counts_t){c->nblocks, c->nelements} : *last_counts(request);
  const size_t bytes = guess.nelements * type_size(c->type), page = sysconf(_SC_PAGESIZE);
  result_t result = {0};
  if (bytes < LEAST_BYTES || guess.nelements > INT_MAX / 2) return result;
  allocate(request, &result, guess.nblocks + guess.nblocks / SLACK,
           guess.nelements + guess.nelements / SLACK);
  char* values = result.piece.values;
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < bytes; i += page) values[i] = 0;
  return result;
}

void result_make_room(const request_t* request, result_t* result, piece_t piece) {
  *last_counts(request) = (counts_t){piece.nblocks, piece.nelements};
  const bool fits = result->matrix && piece.nelements <= result->room &&
                    result->room - piece.nelements <= 2 * (result->room / SLACK);
  if (!fits) {
    result_discard(result);
    allocate(request, result, piece.nblocks, piece.nelements);
  }
  piece.values = result->piece.values;
  piece.blocks = attempt_allocation(piece.nblocks, sizeof(block_t));
  result->piece = piece;
}

result_t result_of_pieces(const request_t* request, piece_t* pieces, int count) {
  const size_t size = type_size(request->c.type);
  long long nblocks = 0, nelements = 0;
  for (int i = 0; i < count; i++) nblocks += pieces[i].nblocks, nelements += pieces[i].nelements;
  if (nblocks > INT_MAX || nelements > INT_MAX)
    note_failure(DBCSR_ACC_ERROR_ARGUMENT, "its part of C has more than the %d elements that DBCSR can hold",
                 INT_MAX);
  result_t result = {0};
  if (!has_failed())
    result_make_room(request, &result, (piece_t){.nblocks = (int)nblocks, .nelements = (int)nelements});
  for (int i = 0, block = 0, offset = 0; i < count; piece_free(&pieces[i++])) {
    if (!result.matrix || has_failed()) continue;
    memcpy((char*)result.piece.values + offset * size, pieces[i].values, pieces[i].nelements * size);
    for (int j = 0; j < pieces[i].nblocks; j++, block++) {
      result.piece.blocks[block] = pieces[i].blocks[j];
      result.piece.blocks[block].offset += offset;
    }
    offset += pieces[i].nelements;
  }
  statistics_lap(PHASE_DOWNLOAD);
  return result;
}

void* result_finish(result_t* result) {
  adapter_finalize(result->matrix, result->piece.blocks, result->piece.nblocks, result->piece.nelements);
  free(result->piece.blocks);
  return result->matrix;
}

void result_discard(result_t* result) {
  if (result->matrix) adapter_destroy(result->matrix);
  free(result->piece.blocks);
  *result = (result_t){0};
}
