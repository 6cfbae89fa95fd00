#pragma once

#include "workload/job.h"

/* Fills job->expected. */
void compute_reference(const job_t* job);
