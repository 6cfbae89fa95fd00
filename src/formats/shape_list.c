#include "formats/shape_list.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS_PER_ITEM = 2 };

static bool is_plain_shape(const named_t* item) { return !item->stack_file && !item->arguments; }

/* The slot that holds the item's twin, or else the empty one that it would take. */
static int* find_slot(const shape_list_t* list, const named_t* item) {
  const size_t nslots = (size_t)SLOTS_PER_ITEM * list->capacity;
  size_t slot =
      (hash_bytes(&item->shape, sizeof item->shape) ^ hash_bytes(&item->size, sizeof item->size)) % nslots;
  for (; list->slots[slot]; slot = (slot + 1) % nslots) {
    const named_t* held = &list->shapes.items[list->slots[slot] - 1];
    if (held->size == item->size && !memcmp(&held->shape, &item->shape, sizeof held->shape)) break;
  }
  return &list->slots[slot];
}

static status_t grow(shape_list_t* list) {
  const int capacity = 2 * list->capacity + 31;
  named_t* items = realloc(list->shapes.items, capacity * sizeof *items);
  if (!items) return fail_host_memory(capacity * sizeof *items);
  list->shapes.items = items;
  int* slots = calloc(capacity, SLOTS_PER_ITEM * sizeof *slots);
  if (!slots) return fail_host_memory(SLOTS_PER_ITEM * sizeof *slots * capacity);
  free(list->slots);
  list->slots = slots;
  list->capacity = capacity;
  for (int i = 0; i < list->shapes.count; i++)
    if (is_plain_shape(&items[i])) *find_slot(list, &items[i]) = i + 1;
  return 0;
}

static status_t copy_string(char** string) {
  if (!*string) return 0;
  const size_t bytes = strlen(*string) + 1;
  *string = strdup(*string);
  return *string ? 0 : fail_host_memory(bytes);
}

status_t shape_list_add(shape_list_t* list, named_t item) {
  if (list->shapes.count == list->capacity) TRY(grow(list));
  int* slot = is_plain_shape(&item) ? find_slot(list, &item) : NULL;
  if (slot && *slot) {
    list->shapes.items[*slot - 1].flops += item.flops;
    return 0;
  }
  REQUIRE(list->shapes.count < DBCSR_ACC_MAX_NAMED_SHAPES, "there are more than the limit of %d shapes",
          DBCSR_ACC_MAX_NAMED_SHAPES);
  if (slot) *slot = list->shapes.count + 1;
  TRY(item.stack_file ? copy_string(&item.stack_file) : copy_string(&item.arguments));
  list->shapes.items[list->shapes.count++] = item;
  return 0;
}

void shape_list_free(shape_list_t* list) {
  shapes_free(&list->shapes);
  free(list->slots);
  *list = (shape_list_t){0};
}

void shapes_free(c_dbcsr_acc_shapes_t* shapes) {
  for (int i = 0; i < shapes->count; i++) {
    free(shapes->items[i].stack_file);
    free(shapes->items[i].arguments);
  }
  free(shapes->items);
  *shapes = (c_dbcsr_acc_shapes_t){0};
}
