/* The expected results, in double precision for every type. A complex product is a real one of twice the
 * depth, in which each column of A is followed by i times that column. */
#include "workload/reference.h"

#include "common/memory.h"
#include "common/parallel.h"

#include <stdlib.h>
#include <string.h>

enum {
  PANEL = 64, /* columns of C in one task, so that a single large block keeps all threads busy */
  STEP = 4    /* columns of A added in one pass over C */
};

typedef struct {
  double* sums;
  size_t height; /* in scalars */
  int first_column, ncolumns;
} panel_t;

static void load_column(const operand_t* a, const entry_t* entry, size_t term, double* column) {
  const size_t parts = type_parts(a->type), height = entry->m * parts;
  const size_t start = (entry->a - 1) * parts + term / parts * height;
  if (term >= entry->k * parts) {
    memset(column, 0, height * sizeof *column);
  } else if (term % parts == 0) {
    for (size_t i = 0; i < height; i++) column[i] = operand_value(a, start + i);
  } else {
    for (size_t i = 0; i < height; i += 2) {
      column[i] = -operand_value(a, start + i + 1);
      column[i + 1] = operand_value(a, start + i);
    }
  }
}

static void add_columns(double* restrict sums, const double* restrict columns, size_t height,
                        const double* restrict factors) {
  for (size_t i = 0; i < height; i++)
    sums[i] += columns[i] * factors[0] + columns[height + i] * factors[1] +
               columns[2 * height + i] * factors[2] + columns[3 * height + i] * factors[3];
}

static void add_product(const job_t* job, const entry_t* entry, const panel_t* panel, double* columns) {
  const size_t parts = type_parts(job->stack.shape.type), depth = entry->k * parts;
  for (size_t term = 0; term < depth; term += STEP) {
    for (size_t i = 0; i < STEP; i++)
      load_column(&job->operands[A], entry, term + i, columns + i * panel->height);
    for (int j = 0; j < panel->ncolumns; j++) {
      const size_t start = (entry->b - 1) * parts + (panel->first_column + j) * depth + term;
      double factors[STEP];
      for (size_t i = 0; i < STEP; i++) factors[i] = operand_value(&job->operands[B], start + i);
      add_columns(panel->sums + j * panel->height, columns, panel->height, factors);
    }
  }
}

static void multiply_panel(const job_t* job, const block_t* block, int first_column) {
  const operand_t* c = &job->operands[C];
  const size_t height = block->rows * type_parts(c->type), skipped = first_column * height;
  const int left = block->columns - first_column;
  const panel_t panel = {job->expected + block->packed + skipped, height, first_column,
                         left < PANEL ? left : PANEL};
  for (size_t i = 0; i < panel.ncolumns * height; i++)
    panel.sums[i] = operand_value(c, block->start + skipped + i);
  double* columns = allocate(STEP * height, sizeof *columns);
  for (int i = 0; i < block->count; i++)
    add_product(job, &job->stack.entries[c->order[block->first + i]], &panel, columns);
  free(columns);
}

typedef struct {
  const job_t* job;
  size_t panels_per_block; /* of the widest */
} work_t;

static void multiply_task(void* context, size_t index) {
  const work_t* work = context;
  const block_t* block = &work->job->operands[C].blocks[index / work->panels_per_block];
  const int first_column = (int)(index % work->panels_per_block) * PANEL;
  if (first_column < block->columns) multiply_panel(work->job, block, first_column);
}

static void transpose_task(void* context, size_t index) {
  const job_t* job = ((const work_t*)context)->job;
  const operand_t* c = &job->operands[C];
  const block_t* block = &c->blocks[index];
  const size_t parts = type_parts(c->type), m = block->rows, n = block->columns;
  const bool is_moved = c->order[block->first] >= job->stack.untouched;
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < n; j++) {
      const size_t from = i + j * m;
      const size_t to = is_moved ? j + i * n : from;
      for (size_t part = 0; part < parts; part++)
        job->expected[block->packed + to * parts + part] =
            operand_value(c, block->start + from * parts + part);
    }
  }
}

void compute_reference(const job_t* job) {
  const size_t nblocks = job->operands[C].nblocks;
  work_t work = {job, (job->stack.shape.n + PANEL - 1) / PANEL};
  if (job->stack.transposes)
    run_tasks(transpose_task, &work, nblocks, true);
  else
    run_tasks(multiply_task, &work, nblocks * work.panels_per_block, true);
}
