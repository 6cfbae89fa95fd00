/* Reordering a list of entries on the device, so that those of one block of C follow each other. */
#pragma once

#include "jit/family.h"

extern const family_t regroup_family;

/* What its kernel takes. */
typedef struct {
  const int* source;
  int size;
  int ints, c_index;  /* in an entry, and which of them is the offset into C */
  int block_elements; /* blocks of C that begin closer than this may stay mingled */
  int* memory;        /* regroup_bytes of device memory, which then begin with the reordered entries */
} regroup_t;

recipe_t regroup_recipe(bool reproducible);
size_t regroup_bytes(int size, int ints);
/* Entries are reordered only within segments of this length. */
int regroup_segment(const kernel_t* kernel);
/* After a reproducible kernel: for each entry, where its bucket ends, counted from the start of its segment.
 * Within a segment, all entries of a block of C are in one bucket, in their old order. */
const int* regroup_bucket_ends(const regroup_t* work);
