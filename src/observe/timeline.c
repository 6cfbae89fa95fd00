#include "observe/timeline.h"

#include "observe/trace.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PENDING = 256 }; /* then the caller waits for the oldest */

typedef struct {
  event_t *begin, *end;
  int64_t queued; /* the host's time before `begin` was recorded; 0 if it was not */
  char name[64], args[160];
} slice_t;

typedef struct timeline {
  pthread_mutex_t lock;
  stream_t* stream;
  int track;
  bool broken;
  event_t* last;     /* the event that ends the last slice written */
  int64_t last_time; /* when that occurred, on the host's clock */
  unsigned oldest, next;
  slice_t ring[MOST_PENDING];
} timeline_t;

static _Thread_local timeline_t* entered;

static void break_if(timeline_t* timeline, status_t status) {
  if (!status) return;
  say("DBCSR_ACC_TRACE: no more device times for the stream '%s': %s", timeline->stream->name,
      failure_cause());
  timeline->broken = true;
}

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

/* Each slice is measured from the one before, since drivers give differences in single precision. The two
 * clocks drift, so it is then moved to after it was queued and before it was seen to be done. */
static status_t write_slice(timeline_t* timeline, slice_t* slice) {
  double idle = 0, busy = 0;
  TRY(event_elapsed(timeline->last, slice->begin, &idle));
  TRY(event_elapsed(slice->begin, slice->end, &busy));
  const int64_t duration = later(0, (int64_t)(1e9 * busy + 0.5)), latest = trace_now() - duration;
  int64_t start = timeline->last_time + (int64_t)(1e9 * idle + 0.5);
  start = later(start < latest ? start : latest, later(slice->queued, timeline->last_time));
  trace_slice(timeline->track, slice->name, start, duration, slice->args);
  event_t* spare = timeline->last;
  timeline->last = slice->end;
  timeline->last_time = start + duration;
  slice->end = spare;
  return 0;
}

/* Waits until no more than `most` slices are pending. */
static status_t collect(timeline_t* timeline, unsigned most) {
  for (; !timeline->broken && timeline->oldest != timeline->next; timeline->oldest++) {
    slice_t* slice = &timeline->ring[timeline->oldest % MOST_PENDING];
    bool done = true;
    TRY(timeline->next - timeline->oldest > most ? event_sync(slice->end) : event_query(slice->end, &done));
    if (!done) break;
    TRY(write_slice(timeline, slice));
  }
  return 0;
}

void timeline_collect(stream_t* stream) {
  timeline_t* timeline = stream ? stream->timeline : NULL;
  if (!timeline) return;
  pthread_mutex_lock(&timeline->lock);
  break_if(timeline, collect(timeline, MOST_PENDING));
  pthread_mutex_unlock(&timeline->lock);
}

static slice_t* open_slice(timeline_t* timeline) { return &timeline->ring[timeline->next % MOST_PENDING]; }

static status_t prepare_slice(timeline_t* timeline, const char* name) {
  TRY(collect(timeline, MOST_PENDING - 1));
  slice_t* slice = open_slice(timeline);
  slice->queued = 0;
  snprintf(slice->name, sizeof slice->name, "%s", name);
  if (!slice->begin) TRY(event_open(timeline->stream->device, true, &slice->begin));
  return slice->end ? 0 : event_open(timeline->stream->device, true, &slice->end);
}

void timeline_enter(stream_t* stream, const char* name) {
  if (!stream || !(entered = stream->timeline)) return;
  pthread_mutex_lock(&entered->lock);
  if (!entered->broken) break_if(entered, prepare_slice(entered, name));
}

void timeline_start(void) {
  if (!entered || entered->broken) return;
  open_slice(entered)->queued = trace_now();
  break_if(entered, event_record(open_slice(entered)->begin, entered->stream));
}

void timeline_leave(const char* args) {
  if (!entered) return;
  slice_t* slice = open_slice(entered);
  if (args && slice->queued && !entered->broken) {
    snprintf(slice->args, sizeof slice->args, "%s", args);
    break_if(entered, event_record(slice->end, entered->stream));
    entered->next++;
  }
  pthread_mutex_unlock(&entered->lock);
  entered = NULL;
}

static status_t set_clock(timeline_t* timeline) {
  TRY(event_open(timeline->stream->device, true, &timeline->last));
  for (int round = 0; round < 2; round++) { /* a stream's first work is late */
    timeline->last_time = trace_now();
    TRY(event_record(timeline->last, timeline->stream));
    TRY(event_sync(timeline->last));
  }
  return 0;
}

void timeline_create(stream_t* stream, const char* name) {
  timeline_t* timeline = calloc(1, sizeof *timeline);
  if (!timeline) {
    say("DBCSR_ACC_TRACE: no device times for the stream '%s': out of host memory", stream->name);
    return;
  }
  pthread_mutex_init(&timeline->lock, NULL);
  timeline->stream = stream;
  timeline->track = trace_track(name);
  break_if(timeline, set_clock(timeline));
  stream->timeline = timeline;
}

void timeline_destroy(stream_t* stream) {
  timeline_t* timeline = stream->timeline;
  if (!timeline) return;
  break_if(timeline, collect(timeline, 0));
  for (slice_t* slice = timeline->ring; slice < timeline->ring + MOST_PENDING; slice++) {
    event_close(slice->begin);
    event_close(slice->end);
  }
  event_close(timeline->last);
  stream->timeline = NULL;
  free(timeline);
}
