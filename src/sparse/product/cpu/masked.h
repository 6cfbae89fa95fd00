/* The CPU's dense method, for well-filled pairs of tiny blocks. Their superblocks are packed as dense
 * matrices of doubles. A vector holds rows of several blocks of A, and a mask zeroes those whose product does
 * not pass the filter. So the products are exactly the filter's, and none has to be subtracted. */
#pragma once

#include "sparse/product/cpu/work.h"

/* Does nothing if the copies would be too large, or if B's are not finite: a zero would turn an infinity into
 * a NaN. */
status_t multiply_masked(const cpu_work_t* work, bool* is_done);
