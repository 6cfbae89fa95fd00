#define REAL float
#define HOST_STEPS host_steps_float
#include "ops/sparse/host_steps_template.h"
