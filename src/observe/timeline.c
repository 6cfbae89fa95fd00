#include "observe/timeline.h"

#include "model/settings.h"
#include "observe/statistics.h"
#include "observe/trace.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PENDING = 256 };    /* then the trace waits for the oldest */
enum { SHARED_TIMELINES = 64 }; /* of a device; further threads double up */

typedef struct {
  event_t *begin, *end;
  int64_t queued; /* the host's time before `begin` was recorded; 0 if it was not */
  char name[64], args[160];
  tally_t* tally;
  double weight, amount;
} slice_t;

typedef struct timeline {
  pthread_mutex_t lock;
  struct timeline* older;
  device_t* device;
  char name[128];
  int track;
  bool broken;
  event_t* last;     /* the event that ends the last slice written */
  int64_t last_time; /* when that occurred, on the host's clock */
  unsigned oldest, next;
  slice_t ring[MOST_PENDING];
} timeline_t;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static timeline_t* newest;
static timeline_t* _Atomic shared[MOST_OPEN_DEVICES][SHARED_TIMELINES];

static _Thread_local timeline_t* entered;
static _Thread_local stream_t* entered_stream;

static void break_if(timeline_t* timeline, status_t status) {
  if (!status) return;
  say("%s: no more device times for '%s': %s", settings()->trace ? "DBCSR_ACC_TRACE" : "DBCSR_ACC_VERBOSE",
      timeline->name, failure_cause());
  timeline->broken = true;
}

/* ---- Handing over ---- */

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t nanoseconds(double seconds) { return (int64_t)(1e9 * seconds + 0.5); }

/* Each slice is measured from the one before, since drivers give differences in single precision. The two
 * clocks drift, so it is then moved to after it was queued and before it was seen to be done. */
static status_t write_slice(timeline_t* timeline, slice_t* slice, double seconds) {
  double idle = 0;
  TRY(event_elapsed(timeline->last, slice->begin, &idle));
  const int64_t duration = nanoseconds(seconds);
  const int64_t earliest = later(slice->queued, timeline->last_time), latest = trace_now() - duration;
  const int64_t start = later(earliest, earlier(timeline->last_time + nanoseconds(idle), latest));
  trace_slice(timeline->track, slice->name, start, duration, slice->args);
  event_t* spare = timeline->last;
  timeline->last = slice->end;
  timeline->last_time = start + duration;
  slice->end = spare;
  return 0;
}

static status_t hand_over(timeline_t* timeline, slice_t* slice) {
  double seconds = 0;
  TRY(event_elapsed(slice->begin, slice->end, &seconds));
  if (seconds < 0) seconds = 0;
  statistics_time(slice->tally, slice->weight, seconds, slice->amount);
  return settings()->trace ? write_slice(timeline, slice, seconds) : 0;
}

static unsigned pending(const timeline_t* timeline) { return timeline->next - timeline->oldest; }

/* Waits until no more than `most` slices are pending. */
static status_t collect(timeline_t* timeline, unsigned most) {
  for (; !timeline->broken && pending(timeline) > 0; timeline->oldest++) {
    slice_t* slice = &timeline->ring[timeline->oldest % MOST_PENDING];
    bool done = true;
    TRY(pending(timeline) > most ? event_sync(slice->end) : event_query(slice->end, &done));
    if (!done) break;
    TRY(hand_over(timeline, slice));
  }
  return 0;
}

/* A thread that holds the lock collects as well. */
static void collect_unless_busy(timeline_t* timeline) {
  if (pthread_mutex_trylock(&timeline->lock) != 0) return;
  break_if(timeline, collect(timeline, MOST_PENDING));
  pthread_mutex_unlock(&timeline->lock);
}

void timeline_collect(stream_t* stream) {
  if (stream->timeline) collect_unless_busy(stream->timeline);
}

void timelines_collect(void) {
  if (pthread_mutex_trylock(&list_lock) != 0) return;
  for (timeline_t* timeline = newest; timeline; timeline = timeline->older) collect_unless_busy(timeline);
  pthread_mutex_unlock(&list_lock);
}

/* ---- Making timelines ---- */

static status_t set_clock(timeline_t* timeline, stream_t* stream) {
  TRY(event_open(timeline->device, true, &timeline->last));
  for (int round = 0; round < 2; round++) { /* a stream's first work is late */
    timeline->last_time = trace_now();
    TRY(event_record(timeline->last, stream));
    TRY(event_sync(timeline->last));
  }
  return 0;
}

static timeline_t* create(stream_t* stream, const char* name) {
  timeline_t* timeline = calloc(1, sizeof *timeline);
  if (!timeline) {
    say("no device times for '%s': out of host memory", name);
    return NULL;
  }
  pthread_mutex_init(&timeline->lock, NULL);
  timeline->device = stream->device;
  snprintf(timeline->name, sizeof timeline->name, "%s", name);
  if (settings()->trace) {
    timeline->track = trace_track(name);
    break_if(timeline, set_clock(timeline, stream));
  }
  pthread_mutex_lock(&list_lock);
  timeline->older = newest;
  newest = timeline;
  pthread_mutex_unlock(&list_lock);
  return timeline;
}

static void destroy(timeline_t* timeline) {
  if (!timeline) return;
  pthread_mutex_lock(&list_lock);
  timeline_t** place = &newest;
  while (*place != timeline) place = &(*place)->older;
  *place = timeline->older;
  pthread_mutex_unlock(&list_lock);
  break_if(timeline, collect(timeline, 0));
  for (slice_t* slice = timeline->ring; slice < timeline->ring + MOST_PENDING; slice++) {
    event_close(slice->begin);
    event_close(slice->end);
  }
  event_close(timeline->last);
  free(timeline);
}

void timeline_create(stream_t* stream, const char* name) { stream->timeline = create(stream, name); }

void timeline_destroy(stream_t* stream) {
  destroy(stream->timeline);
  stream->timeline = NULL;
}

/* A borrowed stream may be gone after the call, so its work goes by the thread that queued it. Events outlive
 * the stream on which they were recorded. */
static timeline_t* shared_timeline(stream_t* stream) {
  static atomic_uint nthreads;
  static _Thread_local int thread = -1;
  if (thread < 0) thread = (int)(nthreads++ % SHARED_TIMELINES);
  const device_t* device = stream->device;
  timeline_t* _Atomic* place = &shared[device->index][thread];
  if (*place) return *place;
  char name[64];
  snprintf(name, sizeof name, "%s:%d streams of caller %d", device->hardware.backend, device->index, thread);
  timeline_t *created = create(stream, name), *none = NULL;
  if (!atomic_compare_exchange_strong(place, &none, created)) destroy(created);
  return *place;
}

void timelines_release(void) {
  for (int device = 0; device < MOST_OPEN_DEVICES; device++)
    for (int thread = 0; thread < SHARED_TIMELINES; thread++)
      destroy(atomic_exchange(&shared[device][thread], NULL));
  pthread_mutex_lock(&list_lock);
  for (timeline_t* timeline = newest; timeline; timeline = timeline->older)
    break_if(timeline, collect(timeline, 0));
  pthread_mutex_unlock(&list_lock);
}

/* ---- Measuring ---- */

static slice_t* open_slice(timeline_t* timeline) { return &timeline->ring[timeline->next % MOST_PENDING]; }

static status_t prepare_slice(timeline_t* timeline) {
  slice_t* slice = open_slice(timeline);
  slice->queued = 0;
  TRY(event_open(timeline->device, true, &slice->begin));
  return event_open(timeline->device, true, &slice->end);
}

void timeline_enter(stream_t* stream) {
  const bool waits = settings()->trace;
  timeline_t* timeline = stream->timeline ? stream->timeline : shared_timeline(stream);
  if (!timeline) return;
  if ((waits ? pthread_mutex_lock(&timeline->lock) : pthread_mutex_trylock(&timeline->lock)) != 0) return;
  break_if(timeline, collect(timeline, waits ? MOST_PENDING - 1 : MOST_PENDING));
  if (timeline->broken || pending(timeline) == MOST_PENDING) {
    pthread_mutex_unlock(&timeline->lock);
    return;
  }
  break_if(timeline, prepare_slice(timeline));
  entered = timeline;
  entered_stream = stream;
}

void timeline_start(void) {
  if (!entered || entered->broken) return;
  open_slice(entered)->queued = trace_now();
  break_if(entered, event_record(open_slice(entered)->begin, entered_stream));
}

void timeline_leave(const purpose_t* purpose) {
  if (!entered) return;
  slice_t* slice = open_slice(entered);
  if (purpose && slice->queued && !entered->broken) {
    break_if(entered, event_record(slice->end, entered_stream));
    snprintf(slice->name, sizeof slice->name, "%s", purpose->name);
    snprintf(slice->args, sizeof slice->args, "%s", purpose->args);
    slice->tally = purpose->tally;
    slice->weight = purpose->weight;
    slice->amount = purpose->amount;
    entered->next++;
  }
  pthread_mutex_unlock(&entered->lock);
  entered = NULL;
}
