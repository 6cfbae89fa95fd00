#include "observe/record.h"

#include "formats/stack_file.h"
#include "observe/entries.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

/* A shape's calls are dealt out among its samples. Each sample is one of its calls, drawn in proportion to
 * their flops, and stands for all of them. Its file is merged with those of other processes by the same rule.
 *
 * A major shape gets several samples with room for DBCSR's default stack, and any other gets one short one.
 */
enum { MOST_SHAPES = 2000, MOST_MAJOR_SHAPES = 200, FIRST_MAJOR_SHAPES = 50 };
enum { MAJOR_SAMPLES = 3, MAJOR_ENTRIES = 30000, MINOR_ENTRIES = 1000 };
static const double MAJOR_SHARE = 0.01; /* of the flops so far, which makes a later shape a major one */
enum { MOST_HELD_BYTES = 64 << 20 };    /* then the samples are written early */
enum { FLUSH_SECONDS = 30, RETRY_SECONDS = 1 };
/* With a fixed width, adding to the count does not rewrite the stack. */
enum { FLOPS_DIGITS = 24 };

typedef struct {
  char file[48];
  double all_flops; /* of this process */
  double flops;     /* that the file still lacks */
  int* entries;     /* of one of the calls behind those; may be NULL */
  batch_t stack;    /* points to them */
  bool failed;      /* the last write did, and that was said */
} sample_t;

typedef struct {
  char name[40]; /* the key */
  bool is_major;
  double flops;
  sample_t samples[MAJOR_SAMPLES];
} shape_record_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registry_t shapes = {.key_size = sizeof((shape_record_t*)NULL)->name,
                            .record_size = sizeof(shape_record_t)};
static int nshapes, nmajor_shapes, folder = -1, folder_lock = -1;
static double next_flush, all_flops;
static size_t held_bytes;
static unsigned short random_state[3];

/* Whether a draw from `whole` falls into `part`. */
static bool draws(double part, double whole) { return erand48(random_state) * whole < part; }

static status_t system_failure(const char* action, const char* name) {
  return fail(DBCSR_ACC_ERROR_FILE, "cannot %s %s: %s", action, name, strerror(errno));
}

/* Leaves the outputs alone if the file is not open. */
static status_t read_head(int file, const char* name, double* flops, int* flops_at) {
  if (file < 0) return errno == ENOENT ? 0 : system_failure("open", name);
  char head[256] = "";
  if (pread(file, head, sizeof head - 1, 0) < 0) return system_failure("read", name);
  sscanf(head, "# dbcsr_acc stack version=1 %*s %*s flops=%n", flops_at);
  if (!*flops_at || strspn(head + *flops_at, "0123456789") != FLOPS_DIGITS)
    return fail(DBCSR_ACC_ERROR_FILE, "%s was not recorded by this version, or was edited: move it away",
                name);
  *flops = strtod(head + *flops_at, NULL);
  return 0;
}

static status_t merge(const sample_t* sample, int file) {
  double flops = 0;
  int flops_at = 0;
  TRY(read_head(file, sample->file, &flops, &flops_at));
  flops += sample->flops;
  char note[64];
  snprintf(note, sizeof note, "flops=%0*.0f", FLOPS_DIGITS, flops);
  if (file < 0 || draws(sample->flops, flops)) {
    char* text = NULL;
    size_t size = 0;
    TRY(stack_file_format(&sample->stack, note, &text, &size));
    const status_t status = file_publish(folder, sample->file, text, size);
    free(text);
    return status;
  }
  const bool written = pwrite(file, strchr(note, '=') + 1, FLOPS_DIGITS, flops_at) == FLOPS_DIGITS;
  return written ? 0 : system_failure("write", sample->file);
}

static void complain(sample_t* sample) {
  if (!sample->failed) say("DBCSR_ACC_RECORD: %s", failure_cause());
  sample->failed = true;
}

static size_t bytes_of(const batch_t* stack) { return (size_t)stack->size * stack->stride * sizeof(int); }

static void drop_entries(sample_t* sample) {
  if (sample->entries) held_bytes -= bytes_of(&sample->stack);
  free(sample->entries);
  sample->entries = NULL;
}

/* After a failure the flops stay, and the next call becomes the sample. */
static void write_sample(sample_t* sample) {
  if (!sample->entries) return;
  const int file = openat(folder, sample->file, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  const status_t status = merge(sample, file);
  if (file >= 0) close(file);
  drop_entries(sample);
  if (status) {
    complain(sample);
    return;
  }
  sample->flops = 0;
  sample->failed = false;
}

/* The kernel drops the folder's lock if its holder is killed. */
static bool take_folder(bool wait) {
  static bool warned;
  if (TEMP_FAILURE_RETRY(flock(folder_lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB)) == 0) return true;
  if (errno == EWOULDBLOCK) {
    next_flush = seconds_now() + RETRY_SECONDS;
    return false;
  }
  if (!warned) say("DBCSR_ACC_RECORD: cannot lock the folder (%m), so ranks may lose each other's flops");
  warned = true;
  return true;
}

static void flush(bool wait) {
  if (held_bytes == 0 || !take_folder(wait)) return;
  for (shape_record_t* shape = NULL; (shape = registry_next(&shapes, shape));)
    for (int i = 0; i < MAJOR_SAMPLES; i++) write_sample(&shape->samples[i]);
  flock(folder_lock, LOCK_UN);
  next_flush = seconds_now() + FLUSH_SECONDS;
}

void record_flush(void) {
  pthread_mutex_lock(&lock);
  flush(true);
  pthread_mutex_unlock(&lock);
}

/* The thread that exits may have been interrupted with the lock held. */
void record_flush_at_exit(void) {
  enum { PATIENCE_SECONDS = 1 };
  const struct timespec deadline = {.tv_sec = time(NULL) + 1 + PATIENCE_SECONDS};
  if (pthread_mutex_timedlock(&lock, &deadline) != 0) return;
  flush(true);
  pthread_mutex_unlock(&lock);
}

status_t record_open(const char* path) {
  TRY(folder_create(path, 0777));
  if ((folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) return system_failure("open", path);
  folder_lock = openat(folder, ".lock", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (folder_lock < 0) return system_failure("write in", path);
  next_flush = seconds_now() + FLUSH_SECONDS;
  if (getrandom(random_state, sizeof random_state, 0) < 0) return system_failure("draw samples for", path);
  return 0;
}

/* Of a stack that is too long, a stretch from anywhere. */
static batch_t cut_to_fit(batch_t stack, int room) {
  if (stack.size <= room) return stack;
  const size_t skipped = (size_t)nrand48(random_state) % (stack.size - room + 1) * stack.stride;
  if (stack.host_entries) stack.host_entries += skipped;
  if (stack.device_entries) stack.device_entries += skipped;
  stack.size = room;
  return stack;
}

/* A file must be readable, so its entries are valid and its header has their largest dimensions. */
static status_t inspect(batch_t* stack) {
  dims_t largest = {0, 0, 0};
  for (int i = 0; i < stack->size; i++) {
    TRY(batch_check_entry(stack, i));
    const product_t product = batch_product(stack, i);
    largest.m = max_int(largest.m, product.m);
    largest.n = max_int(largest.n, product.n);
    largest.k = max_int(largest.k, product.k);
  }
  stack->dims = largest;
  return 0;
}

static status_t take_sample(sample_t* sample, stream_t* stream, batch_t stack) {
  int* entries = NULL;
  status_t status = entries_copy(stream, &stack, &entries);
  if (!status) status = inspect(&stack);
  if (status) {
    free(entries);
    return status;
  }
  drop_entries(sample);
  sample->entries = entries;
  sample->stack = stack;
  held_bytes += bytes_of(&stack);
  return 0;
}

static shape_record_t* find_shape(const batch_t* work) {
  const dims_t* dims = &work->dims;
  shape_record_t fresh = {.name = ""};
  if (work->mixed)
    snprintf(fresh.name, sizeof fresh.name, "%s-mixed", type_name(work->type));
  else
    snprintf(fresh.name, sizeof fresh.name, "%s-%dx%dx%d", type_name(work->type), dims->m, dims->n, dims->k);
  shape_record_t* shape = registry_find(&shapes, fresh.name);
  if (shape || nshapes > MOST_SHAPES) return shape;
  if (nshapes++ == MOST_SHAPES) {
    say("DBCSR_ACC_RECORD: only the first %d shapes are recorded", MOST_SHAPES);
    return NULL;
  }
  shape = registry_add(&shapes, &fresh);
  if (!shape) return NULL;
  snprintf(shape->samples[0].file, sizeof shape->samples[0].file, "%s.stack", fresh.name);
  for (int i = 1; i < MAJOR_SAMPLES; i++)
    snprintf(shape->samples[i].file, sizeof shape->samples[i].file, "%s.%c.stack", fresh.name, '1' + i);
  return shape;
}

static void consider_as_major(shape_record_t* shape) {
  if (shape->is_major || nmajor_shapes == MOST_MAJOR_SHAPES) return;
  shape->is_major = nshapes <= FIRST_MAJOR_SHAPES || shape->flops >= MAJOR_SHARE * all_flops;
  if (shape->is_major) nmajor_shapes++;
}

static sample_t* lightest_sample(shape_record_t* shape) {
  sample_t* lightest = &shape->samples[0];
  for (int i = 1; shape->is_major && i < MAJOR_SAMPLES; i++)
    if (shape->samples[i].all_flops < lightest->all_flops) lightest = &shape->samples[i];
  return lightest;
}

static void add_call(shape_record_t* shape, stream_t* stream, const batch_t* work, double flops) {
  const bool is_first = shape->flops == 0;
  shape->flops += flops;
  all_flops += flops;
  consider_as_major(shape);
  sample_t* sample = lightest_sample(shape);
  sample->all_flops += flops;
  sample->flops += flops;
  if (sample->entries && !draws(flops, sample->flops)) return;
  const int room = shape->is_major ? MAJOR_ENTRIES : MINOR_ENTRIES;
  if (take_sample(sample, stream, cut_to_fit(*work, room))) complain(sample);
  /* A run that is killed leaves every shape that it met. */
  if (is_first && take_folder(false)) {
    write_sample(sample);
    flock(folder_lock, LOCK_UN);
  }
}

void record_stack(stream_t* stream, const batch_t* work, double flops) {
  if (flops <= 0) return;
  pthread_mutex_lock(&lock);
  shape_record_t* shape = find_shape(work);
  if (shape) add_call(shape, stream, work, flops);
  const bool is_full = held_bytes > MOST_HELD_BYTES;
  if (is_full || seconds_now() >= next_flush) flush(is_full);
  pthread_mutex_unlock(&lock);
}
