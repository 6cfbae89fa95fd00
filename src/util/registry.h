/* A hash table that only grows. Neither finding nor adding takes a lock, and records never move. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

enum { REGISTRY_BUCKETS = 4096 };

/* A record begins with its key, which is compared byte by byte and so must have no padding. */
typedef struct {
  size_t key_size, record_size;
  _Atomic(struct registry_node*) buckets[REGISTRY_BUCKETS], newest;
} registry_t;

void* registry_find(registry_t* registry, const void* key);
/* Gives the record with this key, which is a copy of `record` if there was none. NULL means out of memory. */
void* registry_add(registry_t* registry, const void* record);

/* Walks all records: start with NULL. */
void* registry_next(registry_t* registry, void* record);
/* No other thread may use the registry meanwhile. */
void registry_clear(registry_t* registry);
