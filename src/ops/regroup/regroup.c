#include "ops/regroup/regroup.h"

#include "jit/source.h"
#include "jit/trial.h"
#include "util/numbers.h"

#include <string.h>

extern const char text_of_regroup[];

enum { THREADS = 1024, BUCKETS = 4096 };
enum { REPRODUCIBLE = 1 }; /* the variant */

typedef struct {
  int thread_entries; /* in a segment, for each thread of a group */
  int partitions;     /* groups that share a segment */
} geometry_t;

/* Half of DBCSR's longest stack has nearly all of its runs. Reproducible sums pay a launch for each segment.
 */
static geometry_t geometry_of(const recipe_t* recipe) {
  return recipe->variant == REPRODUCIBLE ? (geometry_t){32, 16} : (geometry_t){16, 4};
}

recipe_t regroup_recipe(bool reproducible) {
  /* It moves no numbers, so the type that every device has will do. */
  return (recipe_t){
      .family = &regroup_family, .type = dbcsr_type_real_4, .variant = reproducible ? REPRODUCIBLE : 0};
}

/* The entries, the kernel's two lists, and the ends of the buckets. */
size_t regroup_bytes(int size, int ints) { return (size_t)size * (ints + 3) * sizeof(int); }

static int* scratch_of(const regroup_t* work) { return work->memory + (size_t)work->size * work->ints; }

const int* regroup_bucket_ends(const regroup_t* work) { return scratch_of(work) + 2 * (size_t)work->size; }

int regroup_segment(const kernel_t* kernel) {
  return kernel->threads * geometry_of(&kernel->recipe).thread_entries;
}

static int floor_log2(int value) { return 31 - __builtin_clz(value); }

static void write_source(source_t* source) {
  /* Every device grants a quarter of its largest group, whatever registers that needs. */
  const int wanted = source->recipe->portable ? THREADS / 4 : THREADS;
  source_define(source, "THREAD_ENTRIES", geometry_of(source->recipe).thread_entries);
  source_define(source, "BUCKETS", BUCKETS);
  source_define(source, "PARTITIONS", geometry_of(source->recipe).partitions);
  source_define(source, "REPRODUCIBLE", source->recipe->variant == REPRODUCIBLE);
  source_add_prelude(source, 1 << floor_log2(threads_for(wanted, source->hardware)), 1);
  source_add(source, text_of_regroup);
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* regroup) {
  const regroup_t* work = regroup;
  const argument_t arguments[] = {buffer_argument(work->source, 0),
                                  buffer_argument(work->memory, 0),
                                  buffer_argument(scratch_of(work), 0),
                                  buffer_argument(regroup_bucket_ends(work), 0),
                                  int_argument(work->size),
                                  int_argument(work->ints),
                                  int_argument(work->c_index),
                                  int_argument(floor_log2(work->block_elements))};
  const int groups = geometry_of(&kernel->recipe).partitions * ceil_div(work->size, regroup_segment(kernel));
  return kernel_launch(kernel, stream, groups, 0, arguments, COUNT_OF(arguments));
}

/* ---- The first-use check. An entry is its own number, a random int, and its offset into C. ---- */

enum { CHECK_ENTRIES = 4500, CHECK_BLOCKS = 700, CHECK_BLOCK_ELEMENTS = 25, CHECK_INTS = 3, C_INDEX = 2 };

/* The blocks of the check are so few that each has a bucket of its own. */
static bool segment_is_right(const int* source, const int* target, const int* bucket_ends, int first,
                             int count) {
  bool entry_is_seen[CHECK_ENTRIES] = {false}, block_is_seen[CHECK_BLOCKS] = {false};
  for (int place = first; place < first + count; place++) {
    const int* entry = target + CHECK_INTS * place;
    const int number = entry[0];
    if (number < first || number >= first + count || entry_is_seen[number]) return false;
    if (memcmp(entry, source + CHECK_INTS * number, CHECK_INTS * sizeof(int)) != 0) return false;
    entry_is_seen[number] = true;

    const bool begins_run = place == first || entry[C_INDEX - CHECK_INTS] != entry[C_INDEX];
    const bool ends_run = place + 1 == first + count || entry[C_INDEX + CHECK_INTS] != entry[C_INDEX];
    bool* seen = &block_is_seen[entry[C_INDEX] / CHECK_BLOCK_ELEMENTS];
    if (begins_run && *seen) return false;
    *seen = true;
    if (!bucket_ends) continue;
    if (!begins_run && entry[-CHECK_INTS] > number) return false;
    if (bucket_ends[place] != (ends_run ? place + 1 - first : bucket_ends[place + 1])) return false;
  }
  return true;
}

static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  (void)round;
  const int source = trial_add_ints(trial, CHECK_INTS * CHECK_ENTRIES);
  const int target = trial_add_ints(trial, (int)(regroup_bytes(CHECK_ENTRIES, CHECK_INTS) / sizeof(int)));
  for (int i = 0; i < CHECK_ENTRIES; i++) {
    int* entry = trial->ints + source + CHECK_INTS * i;
    entry[0] = i;
    entry[1] = trial_random_below(trial, 1 << 30);
    entry[C_INDEX] = CHECK_BLOCK_ELEMENTS * trial_random_below(trial, CHECK_BLOCKS);
  }
  regroup_t work = {trial->device_ints + source, CHECK_ENTRIES, CHECK_INTS, C_INDEX, CHECK_BLOCK_ELEMENTS,
                    trial->device_ints + target};
  TRY(trial_run(trial, kernel, &work));

  work.memory = trial->ints + target;
  const int* bucket_ends = kernel->recipe.variant == REPRODUCIBLE ? regroup_bucket_ends(&work) : NULL;
  const int segment = regroup_segment(kernel);
  for (int first = 0; first < CHECK_ENTRIES; first += segment)
    if (!segment_is_right(trial->ints + source, work.memory, bucket_ends, first,
                          min_int(segment, CHECK_ENTRIES - first)))
      return fail(DBCSR_ACC_ERROR_KERNEL, "its check gave entries that are lost or out of order");
  return 0;
}

const family_t regroup_family = {
    .prefix = "regroup",
    .suffix = "generic",
    .is_optional = true,
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 1,
};
