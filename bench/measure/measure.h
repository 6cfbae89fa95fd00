/* The steady state. The same code runs on our library and, in a process of its own, on a peer. */
#pragma once

#include "library/session.h"
#include "measure/method.h"

/* Has the final kernels for these cases compiled side by side. Failures show when the cases run. */
void prepare_ahead(const session_t* session, const case_t* stacks, int count);
/* The same for one case. Gives the library's code. */
int prepare_case(const interface_t* library, const case_t* stack);

/* Checks the first calls on each thread, and times more. */
result_t measure_job(session_t* session, const job_t* job, const method_t* method);
