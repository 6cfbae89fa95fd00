#include "ops/norms/norms.h"

#include "jit/source.h"
#include "jit/trial.h"
#include "observe/observe.h"
#include "tuning/plan.h"
#include "util/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

extern const char text_of_norms[];

/* Of the largest power of two up to `value`. */
static int bits_within(int value) { return ilogb(value); }

static void write_source(source_t* source) {
  enum { THREADS = 256 };
  source_add_prelude(source, 1 << bits_within(threads_for(THREADS, source->hardware)), 1);
  source_add(source, text_of_norms);
}

/* Only the device knows the lengths. So teams are as small as still fills it, since most blocks are small. */
static int lane_bits_for(const kernel_t* kernel, int blocks) {
  enum { FEWEST_LANES = 8, THREADS_PER_UNIT = 4096 };
  const int enough = THREADS_PER_UNIT * kernel->device->hardware.info.compute_units;
  return bits_within(min_int(kernel->threads, max_int(FEWEST_LANES, enough / blocks)));
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* norms) {
  const norms_t* work = norms;
  const int lane_bits = lane_bits_for(kernel, work->size);
  const argument_t arguments[] = {buffer_argument(work->data, 0),    buffer_argument(work->starts, 0),
                                  buffer_argument(work->lengths, 0), buffer_argument(work->norms, 0),
                                  int_argument(work->size),          int_argument(lane_bits)};
  const int groups = ceil_div(work->size, kernel->threads >> lane_bits);
  return kernel_launch(kernel, stream, groups, 0, arguments, COUNT_OF(arguments));
}

static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  (void)round;
  static const int wanted_lengths[] = {1, 529, 0, 64, 31};
  enum { COUNT = COUNT_OF(wanted_lengths) };
  const int starts = trial_add_ints(trial, COUNT);
  const int lengths = trial_add_ints(trial, COUNT);
  const int norms = trial_add_ints(trial, COUNT);
  double sums[COUNT] = {0};
  for (int i = 0; i < COUNT; i++) {
    const int start = trial_add_block(trial, wanted_lengths[i]);
    trial->ints[starts + i] = start;
    trial->ints[lengths + i] = wanted_lengths[i];
    for (int j = 0; j < wanted_lengths[i]; j++) sums[i] += pow(trial->expected[start + j], 2);
  }
  int* ints = trial->device_ints;
  const norms_t work = {COUNT, (double*)trial->device_data, ints + starts, ints + lengths,
                        (float*)ints + norms};
  TRY(trial_run(trial, kernel, &work));
  for (int i = 0; i < COUNT; i++) {
    float norm = 0;
    memcpy(&norm, &trial->ints[norms + i], sizeof norm);
    if (!(fabs(norm - sums[i]) <= FLT_EPSILON * sums[i]))
      return fail(DBCSR_ACC_ERROR_KERNEL, "its check gave the norm %g for %g", norm, sums[i]);
  }
  return 0;
}

const family_t norms_family = {
    .prefix = "norms",
    .suffix = "generic",
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 1,
};

recipe_t norms_recipe(void) { return (recipe_t){.family = &norms_family, .type = dbcsr_type_real_8}; }

status_t norms_run(stream_t* stream, const norms_t* work, served_t* served) {
  if (stream->device->is_host) return host_norms(stream, work);
  const recipe_t wanted = norms_recipe();
  const kernel_t* kernel = NULL;
  TRY(choice_require(stream->device, &wanted, &kernel));
  *served = served_by(kernel, NULL);
  observe_launch();
  return launch(kernel, stream, work);
}
