/* What the benchmarks and the tuner need of the library. dbcsr_acc_ext.h includes this header. Results follow
 * dbcsr_acc.h. */
#ifndef DBCSR_ACC_TOOLS_H
#define DBCSR_ACC_TOOLS_H

#include "dbcsr_acc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct c_dbcsr_acc_shape_t {
  libsmm_acc_data_t type;
  int m, n, k;
  int max_kernel_dim;
} c_dbcsr_acc_shape_t;

/* ---- Messages. ---- */

/* Why the calling thread's latest failed call failed; empty if none has. It lasts until the next failure. */
const char* c_dbcsr_acc_last_error(void);
/* From now on nothing goes to stderr: the caller asks for errors, and `handler` gets all other messages, on
 * any thread. NULL restores stderr. */
void c_dbcsr_acc_set_message_handler(void (*handler)(const char* message));

/* ---- Settings and the choice of a device, for clients that act on them too. ---- */

enum {
  DBCSR_ACC_SETTING_VERBOSE,
  DBCSR_ACC_SETTING_CHECK,
  DBCSR_ACC_SETTING_MULTIPLY,
  DBCSR_ACC_SETTING_FILTER
};
enum { DBCSR_ACC_FILTER_EXACT, DBCSR_ACC_FILTER_LOOSE };
enum { DBCSR_ACC_MULTIPLY_AUTO, DBCSR_ACC_MULTIPLY_ALL, DBCSR_ACC_MULTIPLY_OFF };

/* The number that the variable of that name holds or stands for. It is a negative code if any variable has a
 * bad value, and the first such call says which. */
int c_dbcsr_acc_get_setting(int setting);
/* What c_dbcsr_acc_set_active_device has chosen since the last finalize, or -1. */
int c_dbcsr_acc_chosen_device(void);

/* ---- What mpirun, mpiexec or srun tells this process. Each number is -1 if it is unknown. ---- */

typedef struct c_dbcsr_acc_ranks_t {
  int rank;
  int local_rank; /* on this node */
  int nranks;     /* 1 in a batch script, which Slurm calls rank 0 */
} c_dbcsr_acc_ranks_t;

int c_dbcsr_acc_get_ranks(c_dbcsr_acc_ranks_t* ranks);

/* ---- Stack files (docs/benchmark.md). ---- */

typedef struct c_dbcsr_acc_stack_t {
  c_dbcsr_acc_shape_t shape; /* upper bounds, if the stack is mixed */
  int def_mnk;
  int size;
  int* entries; /* (m, n, k, a, b, c, 0) per entry */
  size_t a_elements, b_elements, c_elements;
} c_dbcsr_acc_stack_t;

/* The path "-" is standard input. */
int c_dbcsr_acc_stack_read(const char* path, c_dbcsr_acc_stack_t* stack);
void c_dbcsr_acc_stack_free(c_dbcsr_acc_stack_t* stack);

/* ---- Tuning (docs/tuning.md). Parameters are text: words of the form name=value. A function that takes a
 * device makes it the active one. ---- */

/* What one row of a table serves. */
typedef struct c_dbcsr_acc_target_t {
  /* The row's cells. The sizes are 0 for a kernel that takes any shape. */
  char kernel[16];
  char stack[16];
  int m, n, k;
  /* As in the stack that it was made from. */
  c_dbcsr_acc_shape_t shape;
  int def_mnk;
} c_dbcsr_acc_target_t;

/* The row that would serve this stack. On cuda and hip, neither this nor the next two create a context. */
int c_dbcsr_acc_target_of(int device, const c_dbcsr_acc_stack_t* stack, c_dbcsr_acc_target_t* target);

typedef void (*c_dbcsr_acc_params_visitor_t)(void* context, const char* params);
/* Visits the heuristic's parameters, then those in use, then every candidate. */
int c_dbcsr_acc_target_list(int device, const c_dbcsr_acc_target_t* target,
                            c_dbcsr_acc_params_visitor_t visit, void* context);
/* Puts a kernel into the disk cache. */
int c_dbcsr_acc_target_compile(int device, const c_dbcsr_acc_target_t* target, const char* params);

/* A stack with random operands, on a device. For one thread at a time. Closing accepts NULL. */
typedef struct c_dbcsr_acc_timer_t c_dbcsr_acc_timer_t;
int c_dbcsr_acc_timer_open(int device, const c_dbcsr_acc_stack_t* stack, c_dbcsr_acc_timer_t** timer);
void c_dbcsr_acc_timer_close(c_dbcsr_acc_timer_t* timer);
/* Builds and checks `count` kernels, and times them in turn, with all else that a call does, such as
 * regrouping. seconds[i * rounds + r] is the time of one stack with params[i] in round r. */
int c_dbcsr_acc_timer_compare(c_dbcsr_acc_timer_t* timer, const char* const* params, int count, int rounds,
                              double* seconds);

/* What the methods of the sparse product cost (docs/tuning.md). Each is at least 1. A method that is made
 * cheap while the others are dear gets all the work that it can do. */
#define DBCSR_ACC_MAX_COST 1000000000
#define DBCSR_ACC_MAX_FLOP_COST 10000
typedef struct c_dbcsr_acc_costs_t {
  int entry, stack_flop, test;
  int dense_flop, dense_pair;
  int direct_flop;
} c_dbcsr_acc_costs_t;

/* The costs for products that begin on the active device from now on. Setting NULL goes back to a table's, or
 * else the built-in ones. Both fail on the cpu backend. */
int c_dbcsr_acc_get_costs(c_dbcsr_acc_costs_t* costs);
int c_dbcsr_acc_set_costs(const c_dbcsr_acc_costs_t* costs);

/* A comment comes as one cell, with `columns` NULL. */
typedef void (*c_dbcsr_acc_row_visitor_t)(void* context, int ncells, const char* const* columns,
                                          const char* const* cells);
/* Visits the rows of a table. Fails, after a message for each, if it had to leave lines out. */
int c_dbcsr_acc_table_read(const char* path, c_dbcsr_acc_row_visitor_t visit, void* context);

#ifdef __cplusplus
}
#endif
#endif
