#include "observe/record.h"

#include "formats/stack_file.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The first shapes of a process get room for a stack of DBCSR's default size, and later ones for less. */
enum { LONG_SHAPES = 200, LONG_SAMPLE = 30000, MOST_SHAPES = 2000, SHORT_SAMPLE = 1000 };
enum { FLUSH_SECONDS = 30, RETRY_SECONDS = 1 };
/* With a fixed width, adding to the count does not rewrite the stack. */
enum { FLOPS_DIGITS = 24 };

typedef struct {
  char file[40]; /* the key */
  int room, longest;
  double flops;  /* that the file still lacks */
  void* sample;  /* NULL once the file has one at least as long */
  batch_t stack; /* points into the sample */
  bool failed;   /* the last write did, and that was said */
} shape_record_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registry_t shapes = {.key_size = sizeof((shape_record_t*)NULL)->file,
                            .record_size = sizeof(shape_record_t)};
static int nshapes, folder = -1, folder_lock = -1;
static pid_t owner; /* a forked child must not add its parent's flops again */
static double next_flush;

static status_t system_failure(const char* action, const char* name) {
  return fail(DBCSR_ACC_ERROR_FILE, "cannot %s %s: %s", action, name, strerror(errno));
}

/* Leaves the outputs alone if the file is not open. */
static status_t read_head(int file, const char* name, double* flops, int* flops_at, int* count) {
  if (file < 0) return errno == ENOENT ? 0 : system_failure("open", name);
  char head[256] = "", *end = NULL;
  if (pread(file, head, sizeof head - 1, 0) < 0) return system_failure("read", name);
  sscanf(head, "# dbcsr_acc stack version=1 %*s %*s flops=%n", flops_at);
  if (!*flops_at || strspn(head + *flops_at, "0123456789") != FLOPS_DIGITS)
    return fail(DBCSR_ACC_ERROR_FILE, "%s was not recorded by this version, or was edited: move it away",
                name);
  *flops = strtod(head + *flops_at, &end);
  for (int field = 0; field < 5; field++) *count = (int)strtol(end, &end, 10);
  return 0;
}

static status_t merge(const shape_record_t* shape, int file) {
  double flops = 0;
  int flops_at = 0, count = 0;
  TRY(read_head(file, shape->file, &flops, &flops_at, &count));
  char note[64];
  snprintf(note, sizeof note, "flops=%0*.0f", FLOPS_DIGITS, flops + shape->flops);
  if (shape->sample && shape->stack.size > count) {
    char* text = NULL;
    size_t size = 0;
    TRY(stack_file_format(&shape->stack, note, &text, &size));
    const status_t status = file_publish(folder, shape->file, text, size);
    free(text);
    return status;
  }
  if (file < 0) return fail(DBCSR_ACC_ERROR_FILE, "%s was removed during the run", shape->file);
  return pwrite(file, strchr(note, '=') + 1, FLOPS_DIGITS, flops_at) == FLOPS_DIGITS
             ? 0
             : system_failure("write", shape->file);
}

static void complain(shape_record_t* shape) {
  if (!shape->failed) say("DBCSR_ACC_RECORD: %s", failure_cause());
  shape->failed = true;
}

static void write_shape(shape_record_t* shape) {
  const int file = openat(folder, shape->file, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  const status_t status = merge(shape, file);
  if (file >= 0) close(file);
  if (status) {
    complain(shape);
    if (!shape->sample) shape->longest = 0; /* so that the next stack becomes the sample */
    return;
  }
  free(shape->sample);
  shape->sample = NULL;
  shape->flops = 0;
  shape->failed = false;
}

static bool is_pending(const shape_record_t* shape) { return shape->sample || shape->flops > 0; }

/* The kernel drops the folder's lock if its holder is killed. */
static void flush(bool wait) {
  static bool warned;
  shape_record_t* shape = registry_next(&shapes, NULL);
  while (shape && !is_pending(shape)) shape = registry_next(&shapes, shape);
  if (!shape || owner != getpid()) return;
  if (TEMP_FAILURE_RETRY(flock(folder_lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB))) {
    next_flush = seconds_now() + RETRY_SECONDS;
    if (errno == EWOULDBLOCK) return;
    if (!warned) say("DBCSR_ACC_RECORD: cannot lock the folder (%m), so ranks may lose each other's flops");
    warned = true;
  }
  for (; shape; shape = registry_next(&shapes, shape))
    if (is_pending(shape)) write_shape(shape);
  flock(folder_lock, LOCK_UN);
  next_flush = seconds_now() + FLUSH_SECONDS;
}

void record_flush(void) {
  pthread_mutex_lock(&lock);
  flush(true);
  pthread_mutex_unlock(&lock);
}

/* The thread that exits may have been interrupted with the lock held. */
static void flush_at_exit(void) {
  if (pthread_mutex_trylock(&lock) != 0) return;
  flush(true);
  pthread_mutex_unlock(&lock);
}

status_t record_open(const char* path) {
  TRY(folder_create(path, 0777));
  if ((folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) return system_failure("open", path);
  folder_lock = openat(folder, ".lock", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (folder_lock < 0) return system_failure("write in", path);
  owner = getpid();
  atexit(flush_at_exit);
  return 0;
}

static status_t copy_stack(stream_t* stream, batch_t* stack, void* sample, size_t bytes) {
  if (stack->host_entries) {
    memcpy(sample, stack->host_entries, bytes);
  } else {
    TRY(stream_copy(stream, DEVICE_TO_HOST, stack->device_entries, sample, bytes));
    TRY(stream_sync(stream));
  }
  stack->host_entries = sample;
  /* A call may understate these bounds, and a file may not. */
  for (int i = 0; stack->mixed && i < stack->size; i++) {
    const product_t product = batch_product(stack, i);
    stack->dims.m = max_int(stack->dims.m, product.m);
    stack->dims.n = max_int(stack->dims.n, product.n);
    stack->dims.k = max_int(stack->dims.k, product.k);
  }
  return 0;
}

static status_t take_sample(shape_record_t* shape, stream_t* stream, batch_t stack) {
  stack.size = min_int(stack.size, shape->room);
  if (stack.size <= shape->longest) return 0;
  const size_t bytes = (size_t)stack.size * stack.stride * sizeof(int);
  void* sample = malloc(bytes);
  if (!sample) return fail_host_memory(bytes);
  const status_t status = copy_stack(stream, &stack, sample, bytes);
  free(status ? sample : shape->sample);
  if (status) return status;
  shape->sample = sample;
  shape->stack = stack;
  shape->longest = stack.size;
  return 0;
}

static shape_record_t* find_shape(const batch_t* work) {
  const dims_t* given = &work->dims;
  shape_record_t fresh = {.room = nshapes < LONG_SHAPES ? LONG_SAMPLE : SHORT_SAMPLE};
  if (work->mixed)
    snprintf(fresh.file, sizeof fresh.file, "%s-mixed.stack", type_name(work->type));
  else
    snprintf(fresh.file, sizeof fresh.file, "%s-%dx%dx%d.stack", type_name(work->type), given->m, given->n,
             given->k);
  shape_record_t* shape = registry_find(&shapes, fresh.file);
  if (shape || nshapes > MOST_SHAPES) return shape;
  if (nshapes++ == MOST_SHAPES) {
    say("DBCSR_ACC_RECORD: only the first %d shapes are recorded", MOST_SHAPES);
    return NULL;
  }
  next_flush = 0; /* a run that is killed leaves every shape that it met */
  return registry_add(&shapes, &fresh);
}

void record_stack(stream_t* stream, const batch_t* work, double flops) {
  pthread_mutex_lock(&lock);
  shape_record_t* shape = find_shape(work);
  if (shape) {
    shape->flops += flops;
    if (take_sample(shape, stream, *work)) complain(shape);
  }
  if (seconds_now() >= next_flush) flush(false);
  pthread_mutex_unlock(&lock);
}
