#include "peer/peer.h"

#include "common/companion.h"
#include "common/messages.h"
#include "common/parallel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_own_cores(void* context, __attribute__((unused)) size_t thread) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  cpu_set_t* all = context;
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) return;
  pthread_mutex_lock(&lock);
  CPU_OR(all, all, &own);
  pthread_mutex_unlock(&lock);
}

/* OMP_PROC_BIND ties this thread to one core, and a child would inherit that for all of its threads. */
static int spawn_on_all_cores(pid_t* process, char** arguments, const posix_spawn_file_actions_t* actions) {
  cpu_set_t own, all;
  CPU_ZERO(&all);
  run_threads(add_own_cores, &all, 0);
  const bool widened =
      sched_getaffinity(0, sizeof own, &own) == 0 && sched_setaffinity(0, sizeof all, &all) == 0;
  const int error = posix_spawn(process, arguments[0], actions, NULL, arguments, environ);
  if (widened) sched_setaffinity(0, sizeof own, &own);
  return error;
}

static void spawn(peer_t* peer) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    refuse("cannot create a socket pair: %s", strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  /* What a peer prints must not land in the table or the JSON. */
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  char board_file[16];
  sprintf(board_file, "%d", peer->board_file);
  char* program = companion_path(INSTALLED_PEER, "acc_bench_peer");
  char* arguments[] = {program, (char*)peer->library, board_file, NULL};
  const int error = spawn_on_all_cores(&peer->process, arguments, &actions);
  if (error) refuse("cannot start %s: %s", program, strerror(error));
  free(program);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  peer->socket = ends[0];
}

/* Gives the status of waitpid. */
static int end_process(peer_t* peer) {
  int status = 0;
  close(peer->socket);
  TEMP_FAILURE_RETRY(waitpid(peer->process, &status, 0));
  peer->process = 0;
  return status;
}

void peer_stop(peer_t* peer) {
  if (peer->process) end_process(peer);
}

static bool receive(const peer_t* peer, result_t* result) {
  return TEMP_FAILURE_RETRY(recv(peer->socket, result, sizeof *result, MSG_WAITALL)) == sizeof *result;
}

result_t peer_answer(peer_t* peer) {
  result_t result;
  if (receive(peer, &result)) {
    /* After a fault on the device, a context stays broken. */
    if (result.state == STATE_FAILED) peer_stop(peer);
    return result;
  }
  const int status = end_process(peer);
  result = (result_t){0};
  if (WIFSIGNALED(status))
    result_fail(&result, STATE_CRASHED, "it was ended by signal %d (%s)", WTERMSIG(status),
                strsignal(WTERMSIG(status)));
  else
    result_fail(&result, STATE_CRASHED, "it exited with status %d", WEXITSTATUS(status));
  return result;
}

peer_t peer_load(const char* library, int board_file) {
  peer_t peer = {.library = library, .board_file = board_file};
  spawn(&peer);
  const result_t loaded = peer_answer(&peer);
  if (loaded.state) refuse("cannot use %s: %s", library, loaded.cause);
  return peer;
}

/* A process that has died shows in the answer. */
void peer_ask(peer_t* peer, const request_t* request) {
  if (!peer->process) {
    result_t loaded;
    spawn(peer);
    receive(peer, &loaded);
  }
  TEMP_FAILURE_RETRY(send(peer->socket, request, sizeof *request, MSG_NOSIGNAL));
}
