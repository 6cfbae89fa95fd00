#include "sparse/engine/transfer.h"

#include "ops/bytes/bytes.h"
#include "runtime/parallel.h"
#include "sparse/engine/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { STAGE_BYTES = 16 << 20, LEAST_STAGED = 4 << 20, SLICE_BYTES = 256 << 10, MAILBOX_BYTES = 64 << 10 };

/* ---- Pieces ---- */

static size_t start_of(const pieces_t* pieces, int piece) { return pieces->start(pieces->shared, piece); }

/* The pieces that are in the host's memory at one time. */
typedef struct {
  const pieces_t* pieces;
  int first, end;
  size_t start, bytes;
  char* memory;
  event_t* copied;
} part_t;

static void visit_range(const void* shared, int first, int end) {
  const part_t* part = shared;
  const pieces_t* pieces = part->pieces;
  pieces->visit(pieces->shared, part->first + first, part->first + end,
                part->memory + (start_of(pieces, part->first + first) - part->start));
}

static void visit_part(const part_t* part) {
  const int count = part->end - part->first;
  if (count > 0) parallel_for(count, part->pieces->flops * count / part->pieces->count, visit_range, part);
}

static void visit_all(const pieces_t* pieces, const void* memory) {
  visit_part(&(part_t){pieces, .end = pieces->count, .memory = (char*)memory});
}

/* ---- The pieces of a plain copy ---- */

typedef struct {
  char* host;
  size_t bytes;
} copy_t;

static size_t slice_start(const void* shared, int slice) {
  const size_t start = (size_t)slice * SLICE_BYTES, bytes = ((const copy_t*)shared)->bytes;
  return start < bytes ? start : bytes;
}

static void fill_slices(const void* shared, int first, int end, char* memory) {
  const size_t start = slice_start(shared, first);
  memcpy(memory, ((const copy_t*)shared)->host + start, slice_start(shared, end) - start);
}

static void empty_slices(const void* shared, int first, int end, char* memory) {
  const size_t start = slice_start(shared, first);
  memcpy(((const copy_t*)shared)->host + start, memory, slice_start(shared, end) - start);
}

static pieces_t slices_of(const copy_t* copy, pieces_task_t* visit) {
  enum { FLOPS_PER_BYTE = 2 }; /* the arithmetic that takes as long */
  return (pieces_t){(int)((copy->bytes + SLICE_BYTES - 1) / SLICE_BYTES), slice_start, visit, copy,
                    (double)copy->bytes * FLOPS_PER_BYTE};
}

/* ---- Stages ---- */

static status_t open_stages(transfers_t* transfers, device_t* device) {
  for (int i = 0; i < STAGES; i++) TRY(event_open(device, false, &transfers->staged[i]));
  if (transfers->stages.start) return 0;
  return buffer_obtain(device, PINNED_MEMORY, (size_t)STAGES * STAGE_BYTES, &transfers->stages);
}

/* As many pieces from `first` on as a stage holds. The parts take the stages in turn. */
static part_t part_from(const transfers_t* transfers, const pieces_t* pieces, int first, int number) {
  const size_t start = start_of(pieces, first), stage = number % STAGES;
  int end = first;
  BISECT(end, pieces->count, start_of(pieces, middle + 1) - start <= STAGE_BYTES)
  return (part_t){pieces,
                  first,
                  end,
                  start,
                  start_of(pieces, end) - start,
                  transfers->stages.start + stage * STAGE_BYTES,
                  transfers->staged[stage]};
}

static status_t stage_up(transfers_t* transfers, stream_t* stream, const pieces_t* pieces, char* device) {
  TRY(open_stages(transfers, stream->device));
  for (int sent = 0, number = 0; sent < pieces->count; number++) {
    const part_t part = part_from(transfers, pieces, sent, number);
    TRY(event_sync(part.copied));
    visit_part(&part);
    TRY(stream_copy(stream, HOST_TO_DEVICE, part.memory, device + part.start, part.bytes));
    TRY(event_record(part.copied, stream));
    sent = part.end;
  }
  return 0;
}

static status_t stage_down(transfers_t* transfers, stream_t* stream, const pieces_t* pieces,
                           const char* device) {
  TRY(open_stages(transfers, stream->device));
  part_t parts[STAGES];
  for (int asked = 0, queued = 0, arrived = 0; asked < pieces->count || arrived < queued; arrived++) {
    for (; asked < pieces->count && queued < arrived + STAGES; queued++) {
      const part_t later = parts[queued % STAGES] = part_from(transfers, pieces, asked, queued);
      TRY(stream_copy(stream, DEVICE_TO_HOST, device + later.start, later.memory, later.bytes));
      TRY(event_record(later.copied, stream));
      asked = later.end;
    }
    TRY(event_sync(parts[arrived % STAGES].copied));
    visit_part(&parts[arrived % STAGES]);
  }
  return 0;
}

/* ---- Copies ---- */

static bool needs_stages(const void* host, size_t bytes) {
  return bytes >= LEAST_STAGED && !memory_is_pinned(host);
}

static status_t copy_up(transfers_t* transfers, stream_t* stream, const void* host, char* device,
                        size_t bytes) {
  if (!needs_stages(host, bytes)) return stream_copy(stream, HOST_TO_DEVICE, host, device, bytes);
  const pieces_t slices = slices_of(&(copy_t){(char*)host, bytes}, fill_slices);
  return stage_up(transfers, stream, &slices, device);
}

static status_t copy_down(transfers_t* transfers, stream_t* stream, const char* device, void* host,
                          size_t bytes) {
  if (!needs_stages(host, bytes)) return stream_copy(stream, DEVICE_TO_HOST, device, host, bytes);
  const pieces_t slices = slices_of(&(copy_t){host, bytes}, empty_slices);
  return stage_down(transfers, stream, &slices, device);
}

/* Gives false if there is more to do than a copy within the host's memory. */
static bool copy_at_once(engine_t* engine, const void* source, void* target, size_t bytes) {
  if (bytes == 0) return true;
  if (!engine_is_host(engine)) return false;
  const pieces_t slices = slices_of(&(copy_t){target, bytes}, empty_slices);
  visit_all(&slices, source);
  return true;
}

status_t transfer_up(engine_t* engine, const void* host, size_t bytes, void* pointer) {
  if (engine_is_cpu(engine)) {
    memcpy(pointer, (const void*)&host, sizeof host);
    return 0;
  }
  char* copy = NULL;
  TRY(pool_unused_scratch(engine, bytes, (void*)&copy));
  memcpy(pointer, (const void*)&copy, sizeof copy);
  if (copy_at_once(engine, host, copy, bytes)) return 0;
  device_t* device = engine->stream->device;
  transfers_t* transfers = &engine->transfers;
  if (!engine->uploader) TRY(stream_open(device, false, &engine->uploader));
  TRY(event_open(device, false, &transfers->uploaded));
  const status_t status = copy_up(transfers, engine->uploader, host, copy, bytes);
  engine->is_uploading = engine->is_busy = true;
  TRY(status);
  TRY(event_record(transfers->uploaded, engine->uploader));
  return stream_wait(engine->stream, transfers->uploaded);
}

status_t transfer_down(engine_t* engine, const void* device, void* host, size_t bytes) {
  if (copy_at_once(engine, device, host, bytes)) return 0;
  const status_t status = copy_down(&engine->transfers, engine->stream, device, host, bytes);
  engine->is_busy = true;
  return status;
}

/* After a failure too, since a part of the copy may be queued. */
static status_t wait_after(engine_t* engine, status_t status) {
  engine->is_busy = true;
  const status_t waited = engine_wait(engine);
  return status ? status : waited;
}

status_t transfer_send(engine_t* engine, const void* host, void* device, size_t bytes) {
  if (copy_at_once(engine, host, device, bytes)) return 0;
  return wait_after(engine, copy_up(&engine->transfers, engine->stream, host, device, bytes));
}

/* Most fetches are a few counts, which arrive soonest in pinned memory. */
status_t transfer_fetch(engine_t* engine, const void* device, void* host, size_t bytes) {
  if (copy_at_once(engine, device, host, bytes)) return 0;
  if (bytes > MAILBOX_BYTES) return wait_after(engine, transfer_down(engine, device, host, bytes));
  buffer_t* mailbox = &engine->transfers.mailbox;
  if (!mailbox->start) TRY(buffer_obtain(engine->stream->device, PINNED_MEMORY, MAILBOX_BYTES, mailbox));
  TRY(wait_after(engine, transfer_down(engine, device, mailbox->start, bytes)));
  memcpy(host, mailbox->start, bytes);
  return 0;
}

/* Otherwise they pass through a copy of the whole. */
static bool suit_stages(const pieces_t* pieces) {
  for (int piece = 0; piece < pieces->count; piece++)
    if (start_of(pieces, piece + 1) - start_of(pieces, piece) > STAGE_BYTES) return false;
  return start_of(pieces, pieces->count) >= LEAST_STAGED;
}

status_t transfer_write(engine_t* engine, const pieces_t* pieces, void* device) {
  if (engine_is_host(engine)) {
    visit_all(pieces, device);
    return 0;
  }
  if (suit_stages(pieces))
    return wait_after(engine, stage_up(&engine->transfers, engine->stream, pieces, device));
  const size_t bytes = start_of(pieces, pieces->count);
  void* whole = NULL;
  TRY(transfer_allocate(bytes, (void*)&whole));
  visit_all(pieces, whole);
  const status_t status = transfer_send(engine, whole, device, bytes);
  free(whole);
  return status;
}

status_t transfer_read(engine_t* engine, const pieces_t* pieces, const void* device) {
  if (engine_is_host(engine)) {
    visit_all(pieces, device);
    return 0;
  }
  if (suit_stages(pieces))
    return wait_after(engine, stage_down(&engine->transfers, engine->stream, pieces, device));
  const size_t bytes = start_of(pieces, pieces->count);
  void* whole = NULL;
  TRY(transfer_allocate(bytes, (void*)&whole));
  const status_t status = transfer_fetch(engine, device, whole, bytes);
  if (!status) visit_all(pieces, whole);
  free(whole);
  return status;
}

/* Fresh small pages would take longer than the copy. */
status_t transfer_allocate(size_t bytes, void* pointer) {
  enum { HUGE_PAGE = 2 << 20 };
  const bool is_large = bytes >= HUGE_PAGE;
  if (posix_memalign(pointer, is_large ? HUGE_PAGE : sizeof(pack_t), bytes + 1))
    return fail_host_memory(bytes);
  if (is_large) madvise(*(void**)pointer, bytes, MADV_HUGEPAGE);
  return 0;
}

status_t transfer_zeros(engine_t* engine, void* device, size_t bytes) {
  if (engine_is_host(engine)) {
    memset(device, 0, bytes);
    return 0;
  }
  const status_t status = bytes ? bytes_run(engine->stream, &(bytes_t){NULL, device, bytes}) : 0;
  engine->is_busy = true;
  return status;
}

void transfers_release(engine_t* engine) {
  transfers_t* transfers = &engine->transfers;
  buffer_return(engine->stream->device, &transfers->mailbox);
  buffer_return(engine->stream->device, &transfers->stages);
  for (int i = 0; i < STAGES; i++) event_close(transfers->staged[i]);
  event_close(transfers->uploaded);
  *transfers = (transfers_t){0};
  stream_close(engine->uploader);
  engine->uploader = NULL;
}
