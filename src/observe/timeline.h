/* Times work on the device, with events, and hands it to the trace and the statistics once it is done. A
 * failure here is said, and only ends the device times. */
#pragma once

#include "observe/tally.h"
#include "runtime/stream.h"

/* For one of the host's streams. Borrowed streams share timelines that belong to their device. */
void timeline_create(stream_t* stream, const char* name);
/* Waits for the stream. */
void timeline_destroy(stream_t* stream);

/* What becomes of a measurement. */
typedef struct {
  const char *name, *args; /* as in trace.h */
  tally_t* tally;          /* may be NULL */
  double weight, amount;
} purpose_t;

/* A thread calls these three in turn, and has the timeline to itself from the first to the last. Without the
 * second, there is no measurement. Unless a trace is being written, entering gives up rather than wait. */
void timeline_enter(stream_t* stream);
void timeline_start(void);
/* Takes NULL if nothing was queued after all. */
void timeline_leave(const purpose_t* purpose);

/* These hand over the work that is done. */
void timeline_collect(stream_t* stream);
void timelines_collect(void);
/* Hands over all work, and gives up the shared timelines. No other thread may be in the library. */
void timelines_release(void);
