/* The direct method, which needs no lists. */
#pragma once

#include "sparse/product/numeric.h"

/* Gives the largest block size that the CPU serves by it, or 0, and sets the chunk. */
int direct_offer_on_cpu(numeric_t* numeric);
status_t direct_multiply(const numeric_t* numeric);
/* Waits, and adds what the kernels have counted to the report. `counters` may be NULL. */
status_t direct_report(engine_t* engine, const counter_t* counters, report_t* report);
