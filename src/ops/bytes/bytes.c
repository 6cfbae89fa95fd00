#include "ops/bytes/bytes.h"

#include "jit/source.h"
#include "jit/trial.h"
#include "tuning/plan.h"
#include "util/numbers.h"

extern const char text_of_bytes[];

static void write_source(source_t* source) {
  enum { THREADS = 64 };
  source_add_prelude(source, threads_for(THREADS, source->hardware), 1);
  source_add(source, text_of_bytes);
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* bytes) {
  enum { MOST_BYTES = 1 << 30, BYTES_PER_THREAD = 64 };
  const bytes_t* work = bytes;
  const char* source = work->source ? work->source : work->target;
  for (size_t done = 0; done < work->size; done += MOST_BYTES) {
    const int size = clamp_int((double)(work->size - done), 1, MOST_BYTES);
    const argument_t arguments[] = {buffer_argument(source, (int64_t)done),
                                    buffer_argument(work->target, (int64_t)done), int_argument(size),
                                    int_argument(work->source != NULL)};
    const int groups = ceil_div(size, BYTES_PER_THREAD * kernel->threads);
    TRY(kernel_launch(kernel, stream, groups, 0, arguments, COUNT_OF(arguments)));
  }
  return 0;
}

/* The first round zeroes, and the second copies. */
static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  enum { ELEMENTS = 5003 };
  const bool copies = round == 1;
  const int source = trial_add_block(trial, ELEMENTS);
  const int target = trial_add_block(trial, ELEMENTS);
  for (int i = 0; i < ELEMENTS; i++) trial->expected[target + i] = copies ? trial->expected[source + i] : 0;
  const size_t unit = type_size(trial->type);
  const bytes_t work = {copies ? trial->device_data + source * unit : NULL,
                        trial->device_data + target * unit, ELEMENTS * unit};
  return trial_run(trial, kernel, &work);
}

const family_t bytes_family = {
    .prefix = "bytes",
    .suffix = "generic",
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 2,
};

status_t bytes_run(stream_t* stream, const bytes_t* work) {
  device_t* device = stream->device;
  const bool reaches_source = !work->source || driver_reaches(device, work->source, work->size);
  if (reaches_source && driver_reaches(device, work->target, work->size)) {
    if (!work->source) return stream_zero(stream, work->target, work->size);
    return stream_copy(stream, DEVICE_TO_DEVICE, work->source, work->target, work->size);
  }
  const kernel_t* kernel = NULL;
  TRY(choice_require(device, &(recipe_t){.family = &bytes_family, .type = dbcsr_type_real_4}, &kernel));
  return launch(kernel, stream, work);
}
