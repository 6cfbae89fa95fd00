/* A small TAP harness. A test program lists its cases, and runs those named on its command line, or all:
 *
 *   static void adds(void) { CHECK_EQ(1 + 1, 2); }
 *   TEST_MAIN(CASE(adds))
 *
 * A failed check ends the case, or the thread of test_threads that made it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/types.h>

typedef struct {
  const char* name;
  void (*run)(void);
  enum { TEST_IN_PROCESS, TEST_FRESH, TEST_CHILD } kind;
} test_case_t;

#define CASE(function) ((test_case_t){#function, function, TEST_IN_PROCESS})
/* Runs in a process of its own, so it may call setenv before the library reads its settings. */
#define FRESH_CASE(function) ((test_case_t){#function, function, TEST_FRESH})
/* Runs only when another case starts it with test_spawn. */
#define CHILD_CASE(function) ((test_case_t){#function, function, TEST_CHILD})

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define TEST_MAIN(...)                                                                                       \
  int main(int argc, char** argv) {                                                                          \
    const test_case_t cases[] = {__VA_ARGS__};                                                               \
    return test_main(argc, argv, cases, COUNT_OF(cases));                                                    \
  }

#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_EQ(actual, expected)                                                                           \
  do {                                                                                                       \
    const long long check_actual = (long long)(actual), check_expected = (long long)(expected);              \
    CHECK_THAT(check_actual == check_expected, "%s is %lld, not %lld", #actual, check_actual,                \
               check_expected);                                                                              \
  } while (0)
#define CHECK_OK(call) CHECK_EQ(call, 0)
#define CHECK_CONTAINS(text, part)                                                                           \
  do {                                                                                                       \
    const char *check_text = (text), *check_part = (part);                                                   \
    CHECK_THAT(strstr(check_text, check_part), "\"%s\" is not in \"%s\"", check_part, check_text);           \
  } while (0)

int test_main(int argc, char** argv, const test_case_t* cases, int ncases);

__attribute__((format(printf, 3, 4))) _Noreturn void test_fail(const char* file, int line, const char* format,
                                                               ...);
/* Ends the case as skipped. */
__attribute__((format(printf, 1, 2))) _Noreturn void test_skip(const char* reason, ...);
/* Prints a TAP comment. */
__attribute__((format(printf, 1, 2))) void test_note(const char* format, ...);

/* Collects what is written to stderr between the two calls. The text lasts until the next capture ends. */
void capture_stderr(void);
const char* captured_stderr(void);
/* Fails the case if, from now to its end, anything reaches stderr outside such a capture. */
void expect_silence(void);
int count_lines(const char* text);

/* Runs body(0, shared), ..., body(nthreads - 1, shared) on new threads that start together, and waits. */
void test_threads(int nthreads, void (*body)(int thread, void* shared), void* shared);

/* Starts a case of this program in a new process, with the current environment and stderr. */
pid_t test_spawn(const char* name);
/* Gives 0 if that case passed; else its exit status, or 128 + the signal that ended it. */
int test_wait(pid_t process);
/* Leaves a line in the buffer of a stream, for `exit` to write. Call it before anything captures stderr. */
void leave_output_buffered(void);
/* Runs a case that does so in a new process, and checks that it ends with this status and that line. */
void check_exit_of(const char* name, int status);

/* The rest needs the library. Skips the case unless the backend named by DBCSR_ACC_BACKEND has a device; if
 * REQUIRE_BACKENDS (such as "cpu,opencl") lists that backend, fails it instead. Notes device 0, once. Does
 * not initialize the library. */
void require_backend(void);
/* Whether device 0 of that backend is a GPU. */
bool backend_is_gpu(void);
