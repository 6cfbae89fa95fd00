/* Block-sparse matrices from and to dense arrays and single elements. */
#include "api/sparse_call.h"
#include "sparse/convert/arrays.h"
#include "sparse/convert/elements.h"

typedef c_dbcsr_acc_sparse_t handle_t;
typedef c_dbcsr_acc_blocking_t blocking_t;

static status_t tell_blocking(context_t* context, const handle_t* matrix, blocking_t* blocking) {
  REQUIRE_POINTER(blocking);
  matrix_t* own = NULL;
  TRY(FIND_FILLED(context, matrix, &own));
  *blocking = (blocking_t){own->rows->count, own->columns->count, own->rows->sizes, own->columns->sizes};
  return 0;
}

int c_dbcsr_acc_sparse_blocking(const handle_t* matrix, blocking_t* blocking) {
  RETURN_IN_CONTEXT_OF(matrix, tell_blocking(context, matrix, blocking));
}

/* Gives the matrix that a conversion replaces. end_making must follow. */
static status_t begin_conversion(context_t* context, const char* name, handle_t* matrix,
                                 const blocking_t* blocking, type_t type, matrix_t** own) {
  REQUIRE_POINTER(blocking);
  TRY(FIND_MATRIX(context, matrix, own));
  TRY(take_type(&context->engine, type));
  begin_work(name);
  return 0;
}

/* ---- Dense arrays ---- */

static status_t from_dense(context_t* context, handle_t* matrix, const blocking_t* blocking,
                           const array_t* dense) {
  REQUIRE_POINTER(dense);
  engine_t* engine = &context->engine;
  matrix_t* own = NULL;
  TRY(begin_conversion(context, "sparse from dense", matrix, blocking, dense->type, &own));
  matrix_t made = {.symmetry = own->symmetry};
  return end_making(engine, array_to_matrix(engine, blocking, dense, &made), &made, own);
}

int c_dbcsr_acc_sparse_from_dense(handle_t* matrix, const blocking_t* blocking, const array_t* dense) {
  RETURN_IN_CONTEXT_OF(matrix, from_dense(context, matrix, blocking, dense));
}

static status_t to_dense(context_t* context, const handle_t* matrix, const array_t* dense) {
  REQUIRE_POINTER(dense);
  matrix_t* own = NULL;
  TRY(FIND_FILLED(context, matrix, &own));
  begin_work("sparse to dense");
  return end_work(&context->engine, array_from_matrix(&context->engine, own, dense));
}

int c_dbcsr_acc_sparse_to_dense(const handle_t* matrix, const array_t* dense) {
  RETURN_IN_CONTEXT_OF(matrix, to_dense(context, matrix, dense));
}

/* ---- Single elements ---- */

static status_t from_elements(context_t* context, handle_t* matrix, const blocking_t* blocking,
                              const elements_t* elements) {
  REQUIRE_POINTER(elements);
  engine_t* engine = &context->engine;
  matrix_t* own = NULL;
  TRY(begin_conversion(context, "sparse from elements", matrix, blocking, elements->type, &own));
  matrix_t made = {.symmetry = own->symmetry};
  return end_making(engine, elements_to_matrix(engine, blocking, elements, &made), &made, own);
}

int c_dbcsr_acc_sparse_from_elements(handle_t* matrix, const blocking_t* blocking,
                                     const elements_t* elements) {
  RETURN_IN_CONTEXT_OF(matrix, from_elements(context, matrix, blocking, elements));
}

static status_t describe_elements(context_t* context, const handle_t* matrix, elements_t* elements) {
  REQUIRE_POINTER(elements);
  matrix_t* own = NULL;
  int64 count = 0;
  TRY(FIND_FILLED(context, matrix, &own));
  TRY(host_count_elements(&context->engine, own, &count));
  elements->type = own->type;
  elements->rows = own->rows->extent;
  elements->cols = own->columns->extent;
  elements->count = count;
  return 0;
}

int c_dbcsr_acc_sparse_describe_elements(const handle_t* matrix, elements_t* elements) {
  RETURN_IN_CONTEXT_OF(matrix, describe_elements(context, matrix, elements));
}

static status_t to_elements(context_t* context, const handle_t* matrix, const elements_t* elements) {
  REQUIRE_POINTER(elements);
  matrix_t* own = NULL;
  TRY(FIND_FILLED(context, matrix, &own));
  begin_work("sparse to elements");
  return end_work(&context->engine, elements_from_matrix(&context->engine, own, elements));
}

int c_dbcsr_acc_sparse_to_elements(const handle_t* matrix, const elements_t* elements) {
  RETURN_IN_CONTEXT_OF(matrix, to_elements(context, matrix, elements));
}
