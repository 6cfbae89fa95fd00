/* A stand-in for libcp2k: it defines DBM's entry point, and calls it with the arguments of one release. */
#pragma once

typedef struct {
  void* stream;
  double alpha;
  int count;
  const int *host_tasks, *dev_tasks;
  const double *a, *b;
  double* c;
} dbm_call_t;

/* Gives how often the stand-in's own kernel got exactly this call. That kernel computes nothing. */
typedef int cp2k_multiply_t(const dbm_call_t* call);
