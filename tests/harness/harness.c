#include "harness.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Also the exit status of a process that runs a single case. */
enum { PASSED = 0, FAILED = 1, SKIPPED = 77 };
enum { MAX_THREADS = 256 };

static _Thread_local jmp_buf* way_out;
static atomic_int outcome;
static char skip_reason[1024];

typedef struct {
  bool active;
  int previous_stderr, file;
} capture_t;

/* `capture` may run inside `silence`. */
static capture_t silence, capture;

static void print_comment(const char* format, va_list arguments) {
  char text[8192];
  vsnprintf(text, sizeof text, format, arguments);
  char* rest = NULL;
  for (char* line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    printf("# %s\n", line);
}

void test_note(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_comment(format, arguments);
  va_end(arguments);
}

static _Noreturn void leave(int how) {
  if (outcome != FAILED) outcome = how;
  if (way_out) longjmp(*way_out, 1);
  puts("Bail out! A case ended on a thread that test_threads did not start.");
  _exit(FAILED);
}

void test_fail(const char* file, int line, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  flockfile(stdout);
  test_note("%s:%d: check failed:", file, line);
  print_comment(format, arguments);
  funlockfile(stdout);
  va_end(arguments);
  leave(FAILED);
}

void test_skip(const char* reason, ...) {
  va_list arguments;
  va_start(arguments, reason);
  vsnprintf(skip_reason, sizeof skip_reason, reason, arguments);
  va_end(arguments);
  for (char* end = skip_reason; (end = strchr(end, '\n'));) *end = ' ';
  leave(SKIPPED);
}

static const char* end_capture(capture_t* ending) {
  static char text[1 << 16];
  dup2(ending->previous_stderr, STDERR_FILENO);
  const ssize_t length = pread(ending->file, text, sizeof text - 1, 0);
  close(ending->previous_stderr);
  close(ending->file);
  ending->active = false;
  text[length > 0 ? length : 0] = '\0';
  return text;
}

/* A sanitizer's or the C library's last words would otherwise be lost with the process. */
static void show_captures(int signal_number) {
  capture_t* const captures[] = {&capture, &silence};
  for (int i = 0; i < COUNT_OF(captures); i++) {
    const char* text = captures[i]->active ? end_capture(captures[i]) : "";
    if (write(STDERR_FILENO, text, strlen(text)) < 0) break;
  }
  raise(signal_number);
}

static void begin_capture(capture_t* beginning) {
  CHECK_THAT(!beginning->active, "stderr is being captured already");
  const int file = memfd_create("stderr", MFD_CLOEXEC), previous = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  /* Appending keeps the lines of several writers apart. */
  CHECK(file >= 0 && previous >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0 && dup2(file, STDERR_FILENO) >= 0);
  *beginning = (capture_t){true, previous, file};
}

void capture_stderr(void) { begin_capture(&capture); }

const char* captured_stderr(void) {
  CHECK_THAT(capture.active, "stderr is not being captured");
  return end_capture(&capture);
}

void expect_silence(void) {
  if (!silence.active) begin_capture(&silence);
}

static void check_silence(void) {
  const char* text = end_capture(&silence);
  if (!*text) return;
  test_note("stderr was to stay silent:\n%s", text);
  outcome = FAILED;
}

int count_lines(const char* text) {
  int lines = 0;
  for (; *text; text++) lines += *text == '\n' || !text[1];
  return lines;
}

typedef struct {
  pthread_t id;
  int index;
  void (*body)(int, void*);
  void* shared;
  pthread_barrier_t* start;
} worker_t;

static void* work(void* argument) {
  const worker_t* worker = argument;
  jmp_buf here;
  way_out = &here;
  pthread_barrier_wait(worker->start);
  if (!setjmp(here)) worker->body(worker->index, worker->shared);
  way_out = NULL;
  return NULL;
}

void test_threads(int nthreads, void (*body)(int thread, void* shared), void* shared) {
  worker_t workers[MAX_THREADS];
  pthread_barrier_t start;
  CHECK(nthreads <= MAX_THREADS);
  CHECK_OK(pthread_barrier_init(&start, NULL, nthreads));
  for (int i = 0; i < nthreads; i++) {
    workers[i] = (worker_t){.index = i, .body = body, .shared = shared, .start = &start};
    CHECK_OK(pthread_create(&workers[i].id, NULL, work, &workers[i]));
  }
  for (int i = 0; i < nthreads; i++) pthread_join(workers[i].id, NULL);
  pthread_barrier_destroy(&start);
  if (outcome != PASSED) leave(outcome);
}

/* `number` is the case's place in the TAP stream, or 0 if it has none. Gives -1 on failure. */
static pid_t spawn(const char* name, int number) {
  char program[PATH_MAX] = "", number_text[16];
  snprintf(number_text, sizeof number_text, "%d", number);
  /* meson names the emulator that a cross build runs under. */
  char* emulator = getenv("MESON_EXE_WRAPPER");
  char* command[] = {emulator, program, "--alone", number_text, (char*)name, NULL};
  char** arguments = emulator ? command : command + 1;
  pid_t process = -1;
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return -1;
  return posix_spawnp(&process, *arguments, NULL, NULL, arguments, environ) ? -1 : process;
}

pid_t test_spawn(const char* name) {
  const pid_t process = spawn(name, 0);
  CHECK_THAT(process > 0, "cannot start a process for %s", name);
  return process;
}

int test_wait(pid_t process) {
  int status = 0;
  if (process <= 0 || waitpid(process, &status, 0) != process) return FAILED;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char buffered_line[] = "the host's last output\n";

void leave_output_buffered(void) {
  FILE* stream = fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "a");
  CHECK(stream && !setvbuf(stream, NULL, _IOFBF, BUFSIZ) && fputs(buffered_line, stream) >= 0);
}

void check_exit_of(const char* name, int status) {
  capture_stderr();
  CHECK_EQ(test_wait(test_spawn(name)), status);
  CHECK_CONTAINS(captured_stderr(), buffered_line);
}

static int run_here(const test_case_t* test, int number) {
  jmp_buf here;
  outcome = PASSED;
  way_out = &here;
  if (!setjmp(here)) test->run();
  way_out = NULL;
  if (capture.active) test_note("%s", captured_stderr());
  if (silence.active) check_silence();
  if (outcome == SKIPPED && number) printf("ok %d - %s # SKIP %s\n", number, test->name, skip_reason);
  if (outcome == SKIPPED && !number) test_note("%s was skipped: %s", test->name, skip_reason);
  return outcome;
}

static bool run_and_report(const test_case_t* test, int number) {
  const int result = test->kind == TEST_FRESH ? test_wait(spawn(test->name, number)) : run_here(test, number);
  if (result == SKIPPED) return true;
  if (result != PASSED && result != FAILED) test_note("the process ended with status %d", result);
  printf("%s %d - %s\n", result == PASSED ? "ok" : "not ok", number, test->name);
  return result == PASSED;
}

static const test_case_t* find_case(const char* name, const test_case_t* cases, int ncases) {
  for (int i = 0; i < ncases; i++)
    if (!strcmp(cases[i].name, name)) return &cases[i];
  printf("Bail out! There is no case named %s. The cases are:\n", name);
  for (int i = 0; i < ncases; i++) test_note("%s", cases[i].name);
  exit(FAILED);
}

int test_main(int argc, char** argv, const test_case_t* cases, int ncases) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = show_captures, .sa_flags = SA_RESETHAND}, NULL);
  if (argc == 4 && !strcmp(argv[1], "--alone"))
    return run_here(find_case(argv[3], cases, ncases), (int)strtol(argv[2], NULL, 10));

  int number = 0, failures = 0;
  for (int i = 1; i < argc; i++) failures += !run_and_report(find_case(argv[i], cases, ncases), ++number);
  for (int i = 0; argc == 1 && i < ncases; i++)
    if (cases[i].kind != TEST_CHILD) failures += !run_and_report(&cases[i], ++number);
  /* The plan comes last, so that a program that exits early is seen to have none. */
  printf("1..%d\n", number);
  return failures ? FAILED : PASSED;
}
