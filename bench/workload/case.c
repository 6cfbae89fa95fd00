#include "workload/case.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/random.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEAN_RUN = 16, OPERANDS_PER_C_BLOCK = 10, COLUMN_ALIGNMENT = 64 };

const char* set_name(set_t set) {
  static const char* const names[NSETS] = {NULL,       "headline", "synthetic", "cp2k",
                                           "unsorted", "sorted",   "dbm"};
  return names[set];
}

case_t* cases_add(case_list_t* list, case_t item) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 16;
    list->items = resize(list->items, list->capacity, sizeof item);
  }
  list->items[list->count] = item;
  return &list->items[list->count++];
}

void cases_free(case_list_t* list) {
  for (int i = 0; i < list->count; i++) free(list->items[i].entries);
  free(list->items);
}

static size_t block_spacing(const case_t* item, role_t role) {
  const size_t rows = role == B ? item->shape.k : item->shape.m;
  const size_t columns = role == A ? item->shape.k : item->shape.n;
  const size_t unit = item->padded ? COLUMN_ALIGNMENT / element_bytes(item->shape.type) : 1;
  return (rows + unit - 1) / unit * unit * columns;
}

static void size_buffers(case_t* item) {
  int* nblocks = item->nblocks;
  if (!nblocks[C]) nblocks[C] = item->size < MEAN_RUN ? 1 : item->size / MEAN_RUN;
  if (nblocks[C] > item->size || item->transposes) nblocks[C] = item->size;
  for (role_t role = A; role < NOPERANDS; role++) {
    if (!nblocks[role]) nblocks[role] = OPERANDS_PER_C_BLOCK * nblocks[C];
    item->elements[role] = nblocks[role] * block_spacing(item, role);
  }
}

double synthetic_bytes(case_t outline) {
  size_buffers(&outline);
  const double elements = (double)(outline.elements[A] + outline.elements[B] + outline.elements[C]);
  return elements * (double)element_bytes(outline.shape.type) + 3.0 * sizeof(int) * outline.size;
}

case_t synthetic_case(case_t outline) {
  const c_dbcsr_acc_shape_t* shape = &outline.shape;
  char* end = outline.name + sprintf(outline.name, "%dx%d", shape->m, shape->n);
  if (!outline.transposes) end += sprintf(end, "x%d", shape->k);
  const int size = outline.size - outline.untouched;
  if (size != DEFAULT_STACK_SIZE) sprintf(end, "@%d", size);

  outline.shape.max_kernel_dim = MAX_KERNEL_DIM;
  /* Above max_kernel_dim a transposition does nothing. */
  if (outline.transposes && (shape->m > MAX_KERNEL_DIM || shape->n > MAX_KERNEL_DIM))
    outline.shape.max_kernel_dim = shape->m > shape->n ? shape->m : shape->n;

  size_buffers(&outline);
  for (role_t role = A; role < NOPERANDS; role++)
    if (outline.elements[role] > INT_MAX)
      refuse("%s needs a buffer of %zu elements, but offsets end at %d: use fewer entries or blocks",
             outline.name, outline.elements[role], INT_MAX);
  return outline;
}

/* Runs vary from a quarter to seven quarters of their mean length. */
static int run_end(const case_t* item, int block, uint64_t* random) {
  const int nblocks = item->nblocks[C], reach = item->size / nblocks * 3 / 8;
  if (block + 1 == nblocks) return item->size;
  return (int)((int64_t)item->size * (block + 1) / nblocks) - reach + random_below(random, 2 * reach + 1);
}

static int block_offset(const case_t* item, role_t role, int block) {
  return (int)(1 + block * block_spacing(item, role));
}

void case_fill(case_t* item) {
  if (item->entries) return;
  item->entries = allocate(item->size, sizeof(entry_t));
  uint64_t random = random_bits(item->seed);
  for (int block = 0, i = 0; i < item->size; block++) {
    for (const int end = run_end(item, block, &random); i < end; i++) {
      const int a = block_offset(item, A, random_below(&random, item->nblocks[A]));
      const int b = block_offset(item, B, random_below(&random, item->nblocks[B]));
      item->entries[i] =
          (entry_t){item->shape.m, item->shape.n, item->shape.k, a, b, block_offset(item, C, block), 0};
    }
  }
}
