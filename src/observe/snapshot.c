#include "observe/snapshot.h"

#include <stdlib.h>

status_t snapshot_create(snapshot_t* snapshot, const char* name, const void* device, type_t type, int most) {
  *snapshot = (snapshot_t){.name = name, .device = (char*)device, .element_size = type_size(type)};
  const size_t bytes = 2 * sizeof(block_t) * most;
  if (!(snapshot->blocks = malloc(bytes))) return fail_host_memory(bytes);
  snapshot->pieces = snapshot->blocks + most;
  return 0;
}

void snapshot_free(snapshot_t* snapshot) {
  free(snapshot->blocks);
  free(snapshot->host);
}

static int by_address(const void* left, const void* right) {
  const block_t *a = left, *b = right;
  if (a->start == b->start) return a->entry - b->entry;
  return a->start < b->start ? -1 : 1;
}

status_t snapshot_take(snapshot_t* snapshot, size_t gap, stream_t* stream) {
  qsort(snapshot->blocks, snapshot->nblocks, sizeof(block_t), by_address);
  block_t* piece = NULL;
  for (block_t* block = snapshot->blocks; block < snapshot->blocks + snapshot->nblocks; block++) {
    if (!piece || block->start > piece->start + piece->length + gap) {
      piece = &snapshot->pieces[snapshot->npieces++];
      *piece = (block_t){.start = block->start, .place = snapshot->elements};
    }
    const size_t offset = block->start - piece->start;
    if (offset + block->length > piece->length) piece->length = offset + block->length;
    block->place = piece->place + offset;
    snapshot->elements = piece->place + piece->length;
  }
  const size_t bytes = (snapshot->elements + 1) * snapshot->element_size;
  if (!(snapshot->host = malloc(bytes))) return fail_host_memory(bytes);
  return snapshot_copy(snapshot, DEVICE_TO_HOST, snapshot->host, stream);
}

status_t snapshot_copy(const snapshot_t* snapshot, direction_t direction, char* host, stream_t* stream) {
  const size_t size = snapshot->element_size;
  const bool down = direction == DEVICE_TO_HOST;
  status_t status = 0;
  for (const block_t* piece = snapshot->pieces; piece < snapshot->pieces + snapshot->npieces && !status;
       piece++) {
    char *there = snapshot->device + piece->start * size, *here = host + piece->place * size;
    status = stream_copy(stream, direction, down ? there : here, down ? here : there, piece->length * size);
  }
  const status_t waited = stream_sync(stream); /* also after a failure: the caller frees `host` */
  return status ? status : waited;
}
