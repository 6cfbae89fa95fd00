/* How to measure. It has no pointers, since it travels between processes. */
#pragma once

#include "workload/job.h"

enum { MAX_THREADS = 256 };

typedef struct {
  int threads;
  bool feed; /* each call comes with DBCSR's upload and events */
  bool cold;
  bool untimed;
  bool unchecked;
  double check; /* the variable CHECK where it is positive, else 0 */
  int extra_copies;
} method_t;

static inline double method_tolerance(const method_t* method, const job_t* job) {
  if (method->check == 0 || job->stack.transposes) return job_tolerance(job);
  const double unit_of_check = type_is_double(job->stack.shape.type) ? 1e-3 : 2e-3; /* as in DBCSR */
  return method->check * unit_of_check;
}
