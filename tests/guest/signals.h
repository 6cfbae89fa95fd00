/* Sends the process signals while it works. Each must reach its handler, and no handler may change. */
#pragma once

#include "harness.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 10000 };

static atomic_int sent, arrived;
static atomic_bool finished;

static void count_arrival(int number) { arrived += number == SIGUSR1; }

/* One at a time, since pending signals merge. */
static void* keep_signalling(void* unused) {
  while (!finished) {
    if (arrived == sent) {
      sent++;
      kill(getpid(), SIGUSR1);
    }
    usleep(1000);
  }
  return unused;
}

static void check_signals_during(void (*work)(void)) {
  const struct sigaction ours = {.sa_handler = count_arrival, .sa_flags = SA_RESTART};
  struct sigaction before[NSIG] = {0}, after;
  CHECK(!sigaction(SIGUSR1, &ours, NULL) && !sigaction(SIGTERM, &ours, NULL));
  for (int number = 1; number < SIGRTMIN; number++) sigaction(number, NULL, &before[number]);
  pthread_t sender;
  CHECK_OK(pthread_create(&sender, NULL, keep_signalling, NULL));
  work();
  finished = true;
  CHECK_OK(pthread_join(sender, NULL));
  for (int number = 1; number <= SIGSYS; number++)
    CHECK_THAT(sigaction(number, NULL, &after) || after.sa_handler == before[number].sa_handler,
               "the handler of signal %d changed", number);
  for (int waited = 0; arrived != sent && waited < PATIENCE_MILLISECONDS; waited++) usleep(1000);
  CHECK_THAT(arrived == sent, "only %d of %d signals arrived", arrived, sent);
}
