/* DBCSR_ACC_CHECK: verifies a stack's offsets before it runs, and its result against the host's afterwards.
 */
#pragma once

#include "runtime/stream.h"

typedef struct verification verification_t;

/* If these succeed, the caller queues the work and then calls verify_result. Until then, no other stack that
 * is verified writes through `stream`. */
status_t verify_multiply(stream_t* stack_stream, stream_t* stream, const batch_t* work,
                         verification_t** verification);
status_t verify_transpose(stream_t* stream, const transpose_t* work, verification_t** verification);

/* Gives `queued` if that is a failure. A wrong result is undone, since the host repeats a declined stack. */
status_t verify_result(verification_t* verification, status_t queued);

/* For a child that was just forked. */
void verify_forget_other_threads(void);
