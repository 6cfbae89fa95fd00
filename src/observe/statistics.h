/* The closing table of DBCSR_ACC_VERBOSE: a row for each kind of work and the kernel that served it. */
#pragma once

#include "observe/served.h"

void statistics_served(const char* work, const served_t* served, int entries, double flops);
/* The reason is failure_cause(). */
void statistics_declined(const char* work, int entries);
/* Prints the rows, if any, and forgets them. No other thread may be in the library. */
void statistics_print(void);
