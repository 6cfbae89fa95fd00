/* Fills and checks device buffers piece by piece, so the host never holds a whole one. */
#pragma once

#include "library/session.h"
#include "workload/job.h"

/* Gives a new device buffer with a copy of `data`. */
void* upload_bytes(session_t* session, const void* data, size_t bytes);

/* Writes the blocks, and between them NaN; in C, where an addition to NaN would not show, zero. */
void upload_operand(session_t* session, const operand_t* operand, void* buffer);

/* Compares every scalar of `buffer`, the gaps too, with what the job expects of C after this many calls.
 * The tolerance is that of one call. */
void check_result(session_t* session, const job_t* job, int calls, double tolerance, const void* buffer);
