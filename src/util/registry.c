#include "util/registry.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef struct registry_node {
  struct registry_node *next_in_bucket, *older;
  max_align_t record[];
} node_t;

static void* search(const registry_t* registry, node_t* node, const void* key) {
  while (node && memcmp(node->record, key, registry->key_size) != 0) node = node->next_in_bucket;
  return node ? node->record : NULL;
}

static size_t bucket_of(const registry_t* registry, const void* key) {
  return hash_bytes(key, registry->key_size) % REGISTRY_BUCKETS;
}

void* registry_find(registry_t* registry, const void* key) {
  return search(registry, registry->buckets[bucket_of(registry, key)], key);
}

void* registry_add(registry_t* registry, const void* record) {
  node_t* node = malloc(sizeof *node + registry->record_size);
  if (!node) return NULL;
  memcpy(node->record, record, registry->record_size);
  const size_t bucket = bucket_of(registry, record);
  node->next_in_bucket = registry->buckets[bucket];
  do {
    void* existing = search(registry, node->next_in_bucket, record);
    if (existing) {
      free(node);
      return existing;
    }
  } while (!atomic_compare_exchange_weak(&registry->buckets[bucket], &node->next_in_bucket, node));
  node->older = registry->newest;
  while (!atomic_compare_exchange_weak(&registry->newest, &node->older, node)) continue;
  return node->record;
}

void* registry_next(registry_t* registry, void* record) {
  node_t* node =
      record ? ((node_t*)((char*)record - offsetof(node_t, record)))->older : atomic_load(&registry->newest);
  return node ? node->record : NULL;
}

void registry_clear(registry_t* registry) {
  for (node_t *node = atomic_exchange(&registry->newest, NULL), *older; node; node = older) {
    older = node->older;
    registry->buckets[bucket_of(registry, node->record)] = NULL;
    free(node);
  }
}
