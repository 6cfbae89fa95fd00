/* The process in which --against runs another library. Its standard input is a socket: see peer.h. */
#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"
#include "measure/cold.h"
#include "measure/measure.h"
#include "peer/board.h"
#include "peer/peer.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static void load(session_t* session, const char* name) {
  /* Given a bare name, dlopen would pass over the current folder. */
  char* path = realpath(name, NULL);
  /* Lazily, since a backend may refer to DBCSR's timers without calling them. */
  void* library = dlopen(path ? path : name, RTLD_LAZY | RTLD_LOCAL);
  free(path);
  if (library)
    session_bind(session, library);
  else
    result_fail(&session->result, STATE_FAILED, "%s", dlerror());
}

static void serve(session_t* session, board_t* board, const request_t* request) {
  job_t* jobs = allocate(request->njobs, sizeof *jobs);
  board_read(board, jobs, request->njobs);
  session->result = (result_t){0};
  if (!session->stream) session_open(session, request->device);
  if (!session->result.state && request->njobs > 0) {
    if (request->method.cold)
      measure_cold(session, jobs, request->njobs, &request->method);
    else
      measure_job(session, jobs, &request->method);
  }
  for (int i = 0; i < request->njobs; i++) job_destroy(&jobs[i]);
  free(jobs);
}

static bool exchange(const result_t* answer, request_t* request) {
  TEMP_FAILURE_RETRY(send(STDIN_FILENO, answer, sizeof *answer, MSG_NOSIGNAL));
  return TEMP_FAILURE_RETRY(recv(STDIN_FILENO, request, sizeof *request, MSG_WAITALL)) == sizeof *request;
}

int main(int argc, char** argv) {
  if (argc != 3) refuse("this program is started by acc_bench_smm --against");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  board_t board = {.file = parse_integer(argv[2], "the board", 0, INT_MAX)};
  session_t session = {0};
  load(&session, argv[1]);
  for (request_t request; exchange(&session.result, &request);) serve(&session, &board, &request);
  session_close(&session);
  board_destroy(&board);
  return 0;
}
