/* The shapes that a user has named, as they are gathered. */
#pragma once

#include "formats/stack.h"

typedef c_dbcsr_acc_named_t named_t;

typedef struct {
  c_dbcsr_acc_shapes_t shapes;
  int capacity;
  int* slots; /* a hash table of the items' places, counted from 1 */
} shape_list_t;

/* Copies the item and its strings. A shape that the list has with the same size only adds its flops. */
status_t shape_list_add(shape_list_t* list, named_t item);
void shape_list_free(shape_list_t* list);

void shapes_free(c_dbcsr_acc_shapes_t* shapes);
