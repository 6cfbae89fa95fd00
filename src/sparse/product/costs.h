/* The costs from which a product on a GPU chooses its methods. */
#pragma once

#include "sparse/matrix/matrix.h"

/* The caller of these holds the lock of the engine's context. */

/* Those that were set, or else a table's, or else the built-in ones. */
costs_t costs_in_force(const engine_t* engine);
status_t costs_get(const engine_t* engine, c_dbcsr_acc_costs_t* costs);
/* NULL takes back what was set. */
status_t costs_set(const engine_t* engine, const c_dbcsr_acc_costs_t* costs);
