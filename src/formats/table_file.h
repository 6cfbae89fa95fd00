/* Parameter tables as text files. The format is in docs/tuning.md. */
#pragma once

#include "formats/stack.h"
#include "formats/text.h"

/* The columns that may hold a kernel's parameter. */
enum { TABLE_PARAMS = 14 };
extern const char* const table_param_names[TABLE_PARAMS];

typedef struct {
  bool given[TABLE_PARAMS];
  int values[TABLE_PARAMS];
} table_params_t;

/* The columns that hold the costs of the sparse product, in the order of c_dbcsr_acc_costs_t. Each goes from
 * 1 to `most`, which keeps the cost model's sums within 64 bits. */
enum { TABLE_COSTS = sizeof(c_dbcsr_acc_costs_t) / sizeof(int) };
typedef struct {
  const char* name;
  int most;
} table_cost_t;
extern const table_cost_t table_costs[TABLE_COSTS];

/* The values of the columns `kernel` and `stack`. An empty cell stands for the first, and only the first
 * kernel has rows for single shapes. The last one's row holds the costs, and the rest of its key is 0. */
enum { TABLE_KERNELS = 4, TABLE_STACKS = 4, TABLE_SPARSE = TABLE_KERNELS - 1 };
extern const char* const table_kernel_names[TABLE_KERNELS + 1]; /* ends with NULL */
extern const char* const table_stack_names[TABLE_STACKS + 1];   /* ends with NULL */

/* The work that a row serves. It has no padding, so that it can be a key. */
typedef struct {
  shape_t shape;     /* without max_kernel_dim; the sizes are 0 for a kernel that takes any */
  int kernel, stack; /* places in the lists above */
} table_key_t;

/* The place of a name in one of those lists, or -1. Ignores letter case. */
int table_name_index(const char* const* names, int count, const char* name);

/* Its strings last until the visitor returns. */
typedef struct {
  const char *device, *arch, *backend;
  table_key_t key;
  table_params_t params;
  c_dbcsr_acc_costs_t costs;
  const char* const* columns; /* the name of each of the text's fields */
} table_row_t;

/* `row` is NULL if the text's line is a comment. */
typedef status_t (*table_visitor_t)(void* context, const text_t* text, const table_row_t* row);

/* Visits the good rows. Says what is wrong with each bad line and goes on where it can, but then fails. */
status_t table_file_read(text_t* text, table_visitor_t visit, void* context);
