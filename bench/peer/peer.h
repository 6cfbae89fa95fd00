/* Another library with this interface. It runs in acc_bench_peer, which is not linked to ours: its calls to
 * its own functions stay inside it, and its exit or crash costs one case. */
#pragma once

#include "library/result.h"
#include "measure/method.h"

#include <sys/types.h>

/* The process answers with a result_t once it has loaded the library, and then to each request. */
typedef struct {
  int device;
  int njobs; /* on the board; with 0 it only opens the device */
  method_t method;
} request_t;

typedef struct {
  const char* library;
  int board_file;
  pid_t process; /* 0 while there is none */
  int socket;
} peer_t;

/* Refuses a library that cannot be loaded. */
peer_t peer_load(const char* library, int board_file);
/* Starts a new process if the last has ended. */
void peer_ask(peer_t* peer, const request_t* request);
result_t peer_answer(peer_t* peer);
void peer_stop(peer_t* peer);
