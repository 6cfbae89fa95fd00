#include "util/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Thread_local char cause[MESSAGE_SIZE];
/* `cause` also takes failures that are overcome, which no caller hears of. */
static _Thread_local char reported[MESSAGE_SIZE];
static _Atomic(message_handler_t) handler;

void set_message_handler(message_handler_t new_handler) { handler = new_handler; }

const char* reported_cause(void) { return reported; }

void set_failure_cause(const char* format, ...) {
  char text[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(cause, text, strlen(text) + 1);
}

const char* failure_cause(void) { return cause; }

void say(const char* format, ...) {
  char text[2 * MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  /* Logs and users' text may hold line breaks or terminal codes, and a message is one line. */
  for (char* letter = text; *letter; letter++)
    if ((unsigned char)*letter < ' ') *letter = ' ';
  const message_handler_t receiver = handler;
  if (receiver)
    receiver(text);
  else
    fprintf(stderr, "dbcsr_acc: %s\n", text);
}

static _Atomic pid_t exiting_thread;

void hold_back_failures(void) { exiting_thread = gettid(); }

/* Not for ever, since an exit handler may be waiting for this thread. */
static void await_end_of_process(void) {
  enum { PATIENCE_SECONDS = 10 };
  static _Thread_local bool has_waited;
  if (!exiting_thread || exiting_thread == gettid() || has_waited) return;
  for (struct timespec rest = {PATIENCE_SECONDS, 0}; nanosleep(&rest, &rest) != 0;) continue;
  has_waited = true;
}

status_t report(const char* function, status_t status) {
  if (!status) return 0;
  await_end_of_process();
  memcpy(reported, cause, strlen(cause) + 1);
  if (!handler) say("%s: %s", function, cause);
  return status;
}

choices_t list_choices(const char* const* choices) {
  choices_t list = {""};
  for (int i = 0; choices[i]; i++) {
    const char* joint = choices[i + 1] ? ", " : " or ";
    const size_t used = strlen(list.text);
    snprintf(list.text + used, sizeof list.text - used, "%s%s", i == 0 ? "" : joint, choices[i]);
  }
  return list;
}
