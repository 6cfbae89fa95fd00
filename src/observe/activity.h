/* What a call does, as the observers name it. */
#pragma once

#include "model/batch.h"

typedef enum { MULTIPLY, MULTIPLY_MIXED, TRANSPOSE, NORMS, TRANSFER, WAIT, ALLOCATION } activity_kind_t;

/* Part of a key, so no byte may be left undefined. */
typedef struct {
  const char* name; /* a constant */
  activity_kind_t kind;
  type_t type;
  dims_t dims;
  int padding;
} activity_t;

typedef struct {
  char text[64];
} label_t;

activity_t activity_of_batch(const batch_t* batch);
activity_t activity_of_transpose(const transpose_t* work);
/* Such as "multiply double 5x5x5". The type and the dimensions may be invalid. */
label_t activity_label(const activity_t* activity);

static inline bool activity_is_kernel(const activity_t* activity) { return activity->kind <= NORMS; }
