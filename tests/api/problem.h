/* Random multiplications with a known result.
 *
 * The operands are whole numbers, as wide as they can be while every partial sum stays exact. So the result
 * is the same to the last bit in any order of summation, and a kernel that rounds an operand fails.
 *
 * Between the blocks of A and B lies NaN. Between those of C lies -0, which even adding 0 changes. */
#pragma once

#include "fixture.h"

enum { MAX_KINDS = 6, NEVER_TRANSPOSED = -1, ALWAYS_TRANSPOSED = DBCSR_ACC_MAX_DIM };

/* Runs of equal C blocks are whole, cut into pieces as DBCSR's bins do, or scattered entry by entry. */
typedef enum { SORTED, BINNED, SHUFFLED, NORDERS } order_t;

/* libsmm_acc_process, or c_dbcsr_acc_multiply_batch with the entries in these places. */
typedef enum { AS_STACK, HOST_ENTRIES, DEVICE_ENTRIES, BOTH_ENTRIES, NROUTES } route_t;

typedef enum {
  WHOLE,
  SUBNORMAL,       /* for floats: C and the products are whole multiples of the smallest number */
  SUBNORMAL_AND_0, /* the same C, and an A of zeros */
  INEXACT          /* every bit is in use, so the result depends on the order of summation */
} values_t;

/* A field that is left 0 gets the usual value. */
typedef struct {
  type_t type;
  int m[MAX_KINDS], n[MAX_KINDS], k[MAX_KINDS]; /* the block sizes; several only if `mixed` */
  int size;
  int run; /* mean number of entries per C block */
  order_t order;
  int max_kernel_dim; /* NEVER_TRANSPOSED stands for 0 */
  int margin;  /* guard elements around each operand, which is then a view; with none, blocks touch both
                  ends of the allocation */
  int repeats; /* how often the stack may be submitted */
  int seed;
  values_t values;
  route_t route;
  double alpha[2];               /* for a batch only; parts are multiples of 1/2, and at most 2 */
  bool a_transposed, zero_based; /* for a batch only */
  bool mixed;
  bool transpose_on_device; /* B goes through libsmm_acc_transpose */
  bool overlapping;         /* each block of C starts within the one before */
  bool outlier;             /* the last of the block sizes occur in one run only */
  bool understated;         /* a mixed stack claims that its largest block is 1 x 1 x 1 */
  void* arena;              /* if set, the operands lie in it and end at the element `arena_end` */
  size_t arena_end;
} recipe_t;

typedef struct {
  int m, n, k, a, b, c, unused;
} entry_t;

typedef struct {
  size_t elements, bytes; /* with the margins */
  size_t origin;          /* a stack's offset minus the index into `host` */
  void* host;
  void* device;   /* the copy of `host` */
  void* argument; /* what libsmm_acc_process gets */
} operand_t;

typedef struct {
  recipe_t recipe;
  c_dbcsr_acc_shape_t shape;
  operand_t a, b, c;
  double* increase; /* of each scalar of C, by one pass of the stack */
  entry_t* entries;
  int* triples;
  void* dev_triples;
  int* batch_entries;
  void* dev_batch_entries;
  double tolerance; /* 0 unless the values are inexact */
} problem_t;

problem_t* problem_create(recipe_t recipe);
void problem_free(problem_t* problem);
/* Submits `count` entries from `first` on, and gives the library's code. A uniform stack comes from
 * `dev_stack`, or from the problem's own copy if that is NULL. */
int problem_try(const problem_t* problem, int first, int count, const void* dev_stack, void* stack_stream,
                void* c_stream);
/* For a route other than AS_STACK. max_kernel_dim must transpose all blocks of B, or none. */
c_dbcsr_acc_batch_t problem_batch(const problem_t* problem);
/* Takes the recipe's route. */
void problem_submit(const problem_t* problem, void* stream);
/* Fetches C on `stream` and checks that it holds `passes` passes of the stack, and that A and B are intact.
 */
void problem_verify(const problem_t* problem, int passes, void* stream);

/* All of the above, on a new stream. */
void check_multiply(recipe_t recipe);
/* The same with a second pass, for which the library has seen the order of entries on the device. */
void check_multiply_twice(recipe_t recipe);
/* The same for several recipes at a time, each with a seed of its own. */
void check_multiplies(const recipe_t* recipes, int count);
/* A recipe with dimensions up to `most`, and as many entries up to `most_entries` as `flops` allows. */
recipe_t random_recipe(int seed, bool mixed, int most, int most_entries, double flops);
/* Picks one of the routes for a recipe, and for a batch also the layouts, the base and alpha. */
recipe_t on_random_route(recipe_t recipe);

/* Scattered, long and heavy enough for a device to regroup them, by every way that entries can take there. */
enum { NREGROUPED = 4 };
recipe_t regrouped_recipe(int index);
