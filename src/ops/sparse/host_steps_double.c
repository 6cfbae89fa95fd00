#define REAL double
#define HOST_STEPS host_steps_double
#include "ops/sparse/host_steps_template.h"
