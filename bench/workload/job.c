#include "workload/job.h"

#include "common/memory.h"
#include "common/messages.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { GUARD_SCALARS = 16 }; /* so that the last block has padding too */

static block_t entry_block(const case_t* stack, int index, role_t role) {
  const entry_t* entry = &stack->entries[index];
  const size_t parts = type_parts(stack->shape.type);
  const int offsets[NOPERANDS] = {entry->a, entry->b, entry->c};
  const int rows = role == B ? entry->k : entry->m;
  const int columns = role == A ? entry->k : entry->n;
  return (block_t){.start = (offsets[role] - 1) * parts,
                   .length = parts * rows * columns,
                   .rows = rows,
                   .columns = columns};
}

static int by_key(const void* left, const void* right) {
  const uint64_t a = *(const uint64_t*)left, b = *(const uint64_t*)right;
  return (a > b) - (a < b);
}

/* Lists the entries whose block is not empty, by where it starts. */
static int sort_entries(const case_t* stack, role_t role, int* order) {
  uint64_t* keys = allocate(stack->size, sizeof *keys);
  int count = 0;
  for (int i = 0; i < stack->size; i++) {
    const block_t block = entry_block(stack, i, role);
    if (block.length) keys[count++] = (uint64_t)block.start << 32 | (uint32_t)i;
  }
  qsort(keys, count, sizeof *keys, by_key);
  for (int i = 0; i < count; i++) order[i] = (int)(uint32_t)keys[i];
  free(keys);
  return count;
}

static operand_t locate_blocks(const case_t* stack, role_t role) {
  operand_t operand = {.role = role,
                       .type = stack->shape.type,
                       .length = stack->elements[role] * type_parts(stack->shape.type) + GUARD_SCALARS,
                       .blocks = allocate(stack->size, sizeof(block_t)),
                       .order = allocate(stack->size, sizeof(int))};
  const int count = sort_entries(stack, role, operand.order);
  block_t* last = NULL;
  for (int i = 0; i < count; i++) {
    const block_t block = entry_block(stack, operand.order[i], role);
    if (!last || block.start >= last->start + last->length) {
      last = &operand.blocks[operand.nblocks++];
      *last = block;
      last->first = i;
      last->packed = operand.used;
      operand.used += block.length;
    } else if (block.start != last->start || block.rows != last->rows || block.columns != last->columns) {
      refuse("%s: entries %d and %d have blocks of %c that overlap without being the same", stack->name,
             operand.order[last->first] + 1, operand.order[i] + 1, "ABC"[role]);
    }
    last->count++;
  }
  return operand;
}

job_t job_create(const case_t* stack) {
  job_t job = {.stack = *stack};
  for (role_t role = A; role < NOPERANDS; role++) job.operands[role] = locate_blocks(stack, role);
  for (const entry_t* entry = stack->entries; entry < stack->entries + stack->size; entry++)
    job.flops += product_flops(stack->shape.type, entry->m, entry->n, entry->k);
  return job;
}

void job_destroy(job_t* job) {
  for (role_t role = A; role < NOPERANDS; role++) {
    free(job->operands[role].blocks);
    free(job->operands[role].order);
  }
}

double job_terms(const job_t* job, const block_t* block) {
  double depth = 0;
  for (int i = 0; i < block->count; i++)
    depth += job->stack.entries[job->operands[C].order[block->first + i]].k;
  return 1 + depth * (double)type_parts(job->stack.shape.type); /* C starts with a value of its own */
}

/* How often the commonest pair of A and B occurs in this block of C. `pairs` is room to work in. */
static int most_repeats(const job_t* job, const block_t* block, uint64_t* pairs) {
  for (int i = 0; i < block->count; i++) {
    const entry_t* entry = &job->stack.entries[job->operands[C].order[block->first + i]];
    pairs[i] = (uint64_t)entry->a << 32 | (uint32_t)entry->b;
  }
  qsort(pairs, block->count, sizeof *pairs, by_key);
  int most = 1;
  for (int i = 1; i < block->count; i++)
    if (pairs[i] == pairs[i - most]) most++;
  return most;
}

double job_tolerance(const job_t* job) {
  enum { LEAST_ROUNDINGS = 8, ROUNDINGS_PER_ROOT = 4 };
  if (job->stack.transposes) return 0;
  const operand_t* c = &job->operands[C];
  uint64_t* pairs = allocate(job->stack.size, sizeof *pairs);
  double roundings = 0;
  for (const block_t* block = c->blocks; block < c->blocks + c->nblocks; block++) {
    /* A sum and its rounding errors both grow like a random walk, unless the same steps recur. */
    const double random_walk = LEAST_ROUNDINGS + ROUNDINGS_PER_ROOT * sqrt(job_terms(job, block));
    roundings = fmax(roundings, random_walk * most_repeats(job, block, pairs));
  }
  free(pairs);
  return roundings * (type_is_double(c->type) ? DBL_EPSILON : FLT_EPSILON);
}

double operand_used_bytes(const operand_t* operand) {
  return (double)(operand->used * scalar_bytes(operand->type));
}
