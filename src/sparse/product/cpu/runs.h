/* The method for well-filled pairs of larger blocks. A run is the products of a block of C along k, and that
 * block stays in registers meanwhile. The runs are cut and ordered so that their blocks stay in the core's
 * own caches. Nothing is copied, and only the products that pass the filter are done. */
#pragma once

#include "sparse/product/cpu/work.h"

void multiply_by_runs(const cpu_work_t* work);
