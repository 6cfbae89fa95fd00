/* Times a stream's work on the device, with events, and hands it to the trace once it is done. */
#pragma once

#include "runtime/stream.h"

/* `name` is that of the track. A failure, here or later, is said and only ends the device times. */
void timeline_create(stream_t* stream, const char* name);
/* Waits for the stream. */
void timeline_destroy(stream_t* stream);

/* The rest does nothing for a stream that is NULL or has no timeline. A thread calls these three in turn, and
 * has the stream to itself from the first to the last. Without the second, there is no slice. */
void timeline_enter(stream_t* stream, const char* name);
void timeline_start(void);
/* `args` are as in trace.h, or NULL if nothing was queued after all. */
void timeline_leave(const char* args);

/* Writes the slices whose work is done. */
void timeline_collect(stream_t* stream);
