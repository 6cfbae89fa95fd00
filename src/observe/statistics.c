#include "observe/statistics.h"

#include "model/settings.h"
#include "observe/summary.h"
#include "util/numbers.h"
#include "util/registry.h"

#include <ctype.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TALLIES = 20000 }; /* further kernels share one */

typedef struct {
  activity_t activity;
  const char* kernel; /* by its address, since several have one name */
  uint64_t remark;    /* a hash */
} tally_key_t;

typedef struct {
  tally_key_t key;
  tally_t tally;
} record_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registry_t records = {.key_size = sizeof(tally_key_t), .record_size = sizeof(record_t)};
static atomic_int nrecords;
static sampler_t timing = {.burst = 4e-3, .random = {1, 2, 3}};
static sampler_t counting = {.burst = 20e-3, .random = {4, 5, 6}};
static run_t run;
static int run_number = 1, waiters;
static double began, waiters_changed;

void statistics_start(void) { began = seconds_now(); }

/* ---- Finding a tally ---- */

static const char* origin_of(const served_t* served) { return served->origin ? served->origin : "-"; }

static tally_key_t key_of(const call_facts_t* call) {
  const char* origin = origin_of(&call->served);
  return (tally_key_t){call->activity, call->served.kernel, hash_bytes(origin, strlen(origin))};
}

static tally_t* find(const tally_key_t* key) {
  record_t* record = registry_find(&records, key);
  return record ? &record->tally : NULL;
}

static tally_t* add(const tally_key_t* key, const char* kernel, const char* remark) {
  record_t fresh = {.key = *key, .tally.activity = key->activity};
  fresh.tally.declined = strcmp(kernel, "declined") == 0;
  if (nrecords >= MOST_TALLIES && activity_is_kernel(&key->activity)) {
    fresh.tally.activity = (activity_t){.name = "further shapes", .kind = NORMS};
    fresh.key = (tally_key_t){.activity = fresh.tally.activity, .remark = fresh.tally.declined};
    if (find(&fresh.key)) return find(&fresh.key);
    if (!fresh.tally.declined) kernel = "-";
    remark = "-";
  }
  fresh.tally.untuned = strcmp(remark, "heuristic") == 0;
  snprintf(fresh.tally.kernel, sizeof fresh.tally.kernel, "%s", kernel);
  snprintf(fresh.tally.remark, sizeof fresh.tally.remark, "%s", remark);
  record_t* record = registry_add(&records, &fresh);
  if (!record) return NULL;
  nrecords++;
  return &record->tally;
}

static tally_t* add_served(const tally_key_t* key, const call_facts_t* call) {
  const served_t* served = &call->served;
  if (served->params && settings()->verbose >= 2 && nrecords < MOST_TALLIES)
    say("%s runs on %s%s%s (%s)", activity_label(&call->activity).text, served->kernel,
        *served->params ? " with " : "", served->params, origin_of(served));
  const char* unnamed = call->on_device ? "-" : "cpu";
  return add(key, served->kernel ? served->kernel : unnamed, origin_of(served));
}

/* ---- Choosing what to measure ---- */

double statistics_draw_timing(const call_facts_t* call) {
  static const double SECONDS_TO_TIME_A_CALL = 8e-6; /* two events, for the host and for the stream */
  const tally_key_t key = key_of(call);
  const bool is_first = !find(&key) && nrecords < MOST_TALLIES;
  const double now = seconds_now();
  pthread_mutex_lock(&lock);
  const double weight = is_first ? 1 : sampler_draw(&timing, now);
  if (weight > 0) sampler_charge(&timing, SECONDS_TO_TIME_A_CALL);
  pthread_mutex_unlock(&lock);
  return weight;
}

double statistics_draw_counting(void) {
  const double now = seconds_now();
  pthread_mutex_lock(&lock);
  const double weight = sampler_draw(&counting, now);
  pthread_mutex_unlock(&lock);
  return weight;
}

void statistics_charge_counting(double seconds) {
  pthread_mutex_lock(&lock);
  sampler_charge(&counting, seconds);
  pthread_mutex_unlock(&lock);
}

/* ---- Counting ---- */

static void note_order(const call_facts_t* call) {
  static _Thread_local int counted_in_run;
  if (counted_in_run != run_number) run.threads++;
  counted_in_run = run_number;
  if (call->served.order != ORDER_UNKNOWN) run.judged_entries += call->amount;
  if (call->served.order == ORDER_GROUPED) run.sorted_entries += call->amount;
}

tally_t* statistics_count(const call_facts_t* call) {
  const tally_key_t key = key_of(call);
  tally_t* tally = find(&key);
  pthread_mutex_lock(&lock);
  if (!tally) tally = find(&key); /* another thread may have been first */
  if (!tally) tally = add_served(&key, call);
  if (tally) {
    tally->counts.calls++;
    tally->counts.amount += call->amount;
    if (call->flops_weight > 0)
      sampled_add(&tally->counts.flops, call->flops_weight, call->flops, call->amount);
  }
  run.on_device |= call->on_device && activity_is_kernel(&call->activity);
  if (call->host_may_sort) note_order(call);
  pthread_mutex_unlock(&lock);
  return tally;
}

void statistics_time(tally_t* tally, double weight, double seconds, double amount) {
  if (!tally) return;
  pthread_mutex_lock(&lock);
  sampled_add(&tally->counts.seconds, weight, seconds, amount);
  pthread_mutex_unlock(&lock);
}

void statistics_declined(const activity_t* activity, int entries) {
  /* Reasons that differ only in their numbers share a tally. */
  tally_key_t key = {.activity = *activity};
  for (const char* letter = failure_cause(); *letter; letter++)
    if (isalpha((unsigned char)*letter)) key.remark = 31 * key.remark + (unsigned char)*letter;
  pthread_mutex_lock(&lock);
  tally_t* tally = find(&key);
  if (!tally) tally = add(&key, "declined", failure_cause());
  if (tally) {
    tally->counts.calls++;
    tally->counts.amount += max_int(entries, 0);
  }
  pthread_mutex_unlock(&lock);
}

void statistics_waiters(int change) {
  pthread_mutex_lock(&lock);
  const double now = seconds_now();
  if (waiters > 0) run.waiting += now - waiters_changed;
  waiters += change;
  waiters_changed = now;
  pthread_mutex_unlock(&lock);
}

/* ---- Ending ---- */

static void print(void) {
  const tally_t** used = (const tally_t**)malloc((nrecords + 1) * sizeof(const tally_t*));
  if (!used) return;
  int count = 0;
  for (record_t* record = NULL; (record = registry_next(&records, record));)
    if (record->tally.counts.calls > 0) used[count++] = &record->tally;
  run.seconds = seconds_now() - began;
  summary_print(&run, used, count, settings()->verbose >= 2);
  free((void*)used);
}

void statistics_print(void) {
  /* A signal handler may have called exit on a thread that holds the lock. */
  enum { PATIENCE_SECONDS = 1 };
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  if (pthread_mutex_timedlock(&lock, &deadline) != 0) return;
  fenv_t hosts;
  fegetenv(&hosts);
  fesetenv(FE_DFL_ENV);
  print();
  for (record_t* record = NULL; (record = registry_next(&records, record));)
    record->tally.counts = (counts_t){0};
  run = (run_t){0};
  run_number++;
  statistics_start();
  fesetenv(&hosts);
  pthread_mutex_unlock(&lock);
}

void statistics_release(void) {
  registry_clear(&records);
  nrecords = 0;
}
