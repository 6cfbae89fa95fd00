#pragma once

#include "library/session.h"
#include "measure/method.h"

/* Times the first calls of a session that has only just been opened. */
result_t measure_cold(session_t* session, const job_t* jobs, int njobs, const method_t* method);
