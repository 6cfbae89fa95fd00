/* DBCSR_ACC_RECORD: for each shape, the longest stack and the flops, in a folder that many processes share.
 */
#pragma once

#include "runtime/stream.h"

status_t record_open(const char* path);
/* Notes a stack that was just queued on `stream`. A failure here is said, and is not the caller's. */
void record_stack(stream_t* stream, const batch_t* work, double flops);
/* Writes what the folder still lacks. */
void record_flush(void);
