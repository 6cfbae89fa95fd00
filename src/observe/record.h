/* DBCSR_ACC_RECORD: typical stacks of each shape and their flops, in a folder that many processes share. */
#pragma once

#include "runtime/stream.h"

status_t record_open(const char* path);
/* Notes a stack that was just queued on `stream`. A failure here is said, and is not the caller's. */
void record_stack(stream_t* stream, const batch_t* work, double flops);
/* Writes what the folder still lacks. */
void record_flush(void);
void record_flush_at_exit(void);
