/* The text of the statistics: two tables, the totals and advice. */
#pragma once

#include "observe/tally.h"

/* Reorders the tallies. Unless `in_full`, only rank 0 prints, and the least of its rows are added up. */
void summary_print(const run_t* run, const tally_t** tallies, int count, bool in_full);
