#include "workload/case.h"

#include "common/memory.h"

#include <stdlib.h>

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
