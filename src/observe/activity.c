#include "observe/activity.h"

#include <stdio.h>

activity_t activity_of_batch(const batch_t* batch) {
  if (batch->mixed) return (activity_t){.name = "multiply", .kind = MULTIPLY_MIXED, .type = batch->type};
  return (activity_t){.name = "multiply", .kind = MULTIPLY, .type = batch->type, .dims = batch->dims};
}

activity_t activity_of_transpose(const transpose_t* work) {
  return (activity_t){
      .name = "transpose", .kind = TRANSPOSE, .type = work->type, .dims = {work->m, work->n, 0}};
}

static const char* any_type_name(type_t type) {
  const bool known = type == dbcsr_type_real_4 || type == dbcsr_type_real_8 || type_is_complex(type);
  return known ? type_name(type) : "unknown";
}

label_t activity_label(const activity_t* activity) {
  const char *name = activity->name, *type = any_type_name(activity->type);
  const dims_t dims = activity->dims;
  label_t label;
  if (activity->kind == MULTIPLY)
    snprintf(label.text, sizeof label.text, "%s %s %dx%dx%d", name, type, dims.m, dims.n, dims.k);
  else if (activity->kind == MULTIPLY_MIXED)
    snprintf(label.text, sizeof label.text, "%s %s mixed", name, type);
  else if (activity->kind == TRANSPOSE)
    snprintf(label.text, sizeof label.text, "%s %s %dx%d", name, type, dims.m, dims.n);
  else
    snprintf(label.text, sizeof label.text, "%s", name);
  return label;
}
