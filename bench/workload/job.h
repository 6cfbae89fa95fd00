/* A job is a case with its blocks located and its result known. Operands are never stored on the host: each
 * scalar is a function of its place. */
#pragma once

#include "common/random.h"
#include "workload/case.h"

typedef struct {
  size_t start, length; /* in scalars */
  size_t packed;        /* where it would start without the gaps */
  int rows, columns;
  int first, count; /* its entries, as a range of the operand's `order` */
} block_t;

typedef struct {
  role_t role;
  type_t type;
  size_t length; /* of the buffer, in scalars */
  size_t used;
  int nblocks;
  block_t* blocks; /* distinct, by start */
  int* order;      /* entry numbers, by block */
} operand_t;

typedef struct {
  case_t stack; /* its entries are borrowed */
  operand_t operands[NOPERANDS];
  double flops;
  double* expected; /* the blocks of C after one call, packed; not owned */
} job_t;

/* Refuses a stack whose blocks overlap. */
job_t job_create(const case_t* stack);
void job_destroy(job_t* job);

/* The number of products of scalars that add up to each scalar of this block of C. */
double job_terms(const job_t* job, const block_t* block);
/* The error that rounding can explain, as a share of the square root of that number. */
double job_tolerance(const job_t* job);
double operand_used_bytes(const operand_t* operand);

static inline double operand_value(const operand_t* operand, size_t index) {
  const double value = random_value(index * NOPERANDS + operand->role);
  return type_is_double(operand->type) ? value : (float)value;
}
