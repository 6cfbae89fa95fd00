/* The disk cache. Each run is a new process on the mock, which multiplies and tells what it compiled. */
#include "mock.h"
#include "problem.h"
#include "scratch.h"
#include "wraps.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_COMPILATION = 10 }; /* as an exit status, which counts up from there */

static int block_size = 3;
static void (*before_exit)(void);

/* Root would write anywhere. */
static void obey_permissions(void) {
  struct __user_cap_data_struct none[2] = {0};
  CHECK_OK(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none));
}

static pid_t start_run(void) {
  const pid_t child = fork();
  if (child) return child;
  obey_permissions();
  CHECK_OK(c_dbcsr_acc_init());
  check_multiply((recipe_t){F64, {block_size}, {2}, {2}, .size = 3});
  if (before_exit) before_exit();
  exit(NO_COMPILATION + the_mock.compilations);
}

static int compilations_of(pid_t run) { return test_wait(run) - NO_COMPILATION; }

#define CHECK_COMPILES(count) CHECK_EQ(compilations_of(start_run()), count)

static void begin(void) {
  setenv("HOME", enter_scratch_folder(), 1);
  setenv("DBCSR_ACC_CACHE", "cache", 1);
  setenv("DBCSR_ACC_JIT", "wait", 1);
  unsetenv("XDG_CACHE_HOME");
  the_mock.devices[0].capability = 75;
  umask(0);
  expect_silence();
}

static char last_file[256];

/* Also sets last_file. */
static int count_files(const char* pattern) {
  glob_t found;
  const int count = glob(pattern, 0, NULL, &found) ? 0 : (int)found.gl_pathc;
  if (count) snprintf(last_file, sizeof last_file, "%s", found.gl_pathv[count - 1]);
  globfree(&found);
  return count;
}

static struct stat about(const char* path) {
  struct stat status;
  CHECK_OK(stat(path, &status));
  return status;
}

static void check_compiles_with_a_line(const char* line) {
  capture_stderr();
  CHECK_COMPILES(1);
  const char* message = captured_stderr();
  CHECK_CONTAINS(message, line);
  CHECK_EQ(count_lines(message), 1);
}

static void a_second_run_compiles_nothing(void) {
  begin();
  CHECK_COMPILES(1);
  CHECK_COMPILES(0);
  setenv("DBCSR_ACC_CACHE", " Off", 1);
  CHECK_COMPILES(1);
  CHECK_EQ(count_files("*") + count_files(".cache"), 1);
}

static void the_default_folder_is_private(void) {
  begin();
  unsetenv("DBCSR_ACC_CACHE");
  CHECK_COMPILES(1);
  CHECK_COMPILES(0);
  CHECK_EQ(about(".cache/dbcsr_acc").st_mode & 0777, 0700);
  CHECK_EQ(count_files(".cache/dbcsr_acc/*"), 1);
  CHECK_EQ(about(last_file).st_mode & 022, 0);
}

static void whatever_shapes_the_binary_is_in_the_key(void) {
  begin();
  CHECK_COMPILES(1);
  block_size++;
  CHECK_COMPILES(1);
  the_mock.cuda_version += 10;
  CHECK_COMPILES(1);
  the_mock.devices[0].capability = 86;
  CHECK_COMPILES(1);
  setenv("DBCSR_ACC_BACKEND", "hip", 1);
  CHECK_COMPILES(1);
  the_mock.hip_version++;
  CHECK_COMPILES(1);
  the_mock.devices[0].target = "gfx90a:sramecc+:xnack+";
  CHECK_COMPILES(1);
  CHECK_EQ(count_files("cache/*"), 7);
}

static void cold_processes_share_a_folder(void) {
  begin();
  CHECK_COMPILES(1); /* spares the mock's own compiler 32 runs */
  remove_tree("cache");
  pid_t runs[32];
  for (int i = 0; i < COUNT_OF(runs); i++) runs[i] = start_run();
  for (int i = 0; i < COUNT_OF(runs); i++) {
    const int compilations = compilations_of(runs[i]);
    CHECK(compilations == 0 || compilations == 1);
  }
  CHECK_EQ(count_files("cache/*"), 1);
  CHECK_COMPILES(0);
}

static bool die_while_writing(const char* function) { return !strcmp(function, "write") && raise(SIGKILL); }

static void a_killed_writer_harms_nobody(void) {
  begin();
  on_file_call = die_while_writing;
  CHECK_EQ(test_wait(start_run()), 128 + SIGKILL);
  on_file_call = NULL;
  CHECK(count_files("cache/*.kernel") == 0 && count_files("cache/*") == 1);
  CHECK_COMPILES(1);
  CHECK_COMPILES(0);
}

static bool fail_to_write(const char* function) { return !strcmp(function, "write"); }

static void a_full_disk_leaves_nothing_behind(void) {
  begin();
  on_file_call = fail_to_write;
  check_compiles_with_a_line("No space left");
  CHECK_EQ(count_files("cache/*"), 0);
}

static void check_miss_and_repair(void) {
  CHECK_COMPILES(1);
  CHECK_COMPILES(0);
}

static void a_damaged_entry_is_a_miss(void) {
  begin();
  CHECK_COMPILES(1);
  CHECK_EQ(count_files("cache/*"), 1);
  const off_t size = about(last_file).st_size, places[] = {0, 8, 23, 100, size / 2, size - 1};
  for (int i = 0; i < COUNT_OF(places); i++) {
    const int file = open(last_file, O_RDWR);
    char byte = 0;
    CHECK(pread(file, &byte, 1, places[i]) == 1 && pwrite(file, &(char){byte ^ 64}, 1, places[i]) == 1);
    close(file);
    check_miss_and_repair();
    CHECK_OK(truncate(last_file, places[i]));
    check_miss_and_repair();
  }
  CHECK_OK(truncate(last_file, 1LL << 31));
  check_miss_and_repair();
}

static void a_foreign_entry_is_a_miss(void) {
  begin();
  block_size = 4;
  CHECK_COMPILES(1);
  CHECK(count_files("cache/*") == 1 && !rename(last_file, "other"));
  block_size = 3;
  CHECK_COMPILES(1);
  CHECK(count_files("cache/*") == 1 && !rename("other", last_file));
  check_miss_and_repair();
  CHECK(!rename(last_file, "other") && !symlink("../other", last_file));
  check_miss_and_repair();
  CHECK(!unlink(last_file) && !mkfifo(last_file, 0600));
  check_miss_and_repair();
  CHECK_OK(chmod(last_file, 0666));
  check_miss_and_repair();
}

static void an_unset_or_read_only_home_costs_only_time(void) {
  begin();
  unsetenv("DBCSR_ACC_CACHE");
  CHECK_OK(chmod(".", 0500));
  CHECK_COMPILES(1);
  CHECK_OK(chmod(".", 0700));
  unsetenv("HOME");
  CHECK_COMPILES(1);
  CHECK_EQ(count_files(".cache"), 0);
}

static void a_setting_that_is_no_folder_is_explained(void) {
  begin();
  CHECK_OK(close(creat("cache", 0600)));
  check_compiles_with_a_line("cache: Not a directory");
}

static void make_file(const char* path, off_t size, time_t used) {
  const int file = creat(path, 0600);
  CHECK(!ftruncate(file, size) && !futimens(file, (struct timespec[]){{used, 0}, {used, 0}}) && !close(file));
}

static void await_trimming(void) {
  alarm(60);
  while (count_files("cache/000000000000000[01]*") > 0) usleep(1000);
}

static void the_size_is_capped_and_other_files_stay(void) {
  begin();
  CHECK_COMPILES(1);
  CHECK(count_files("cache/*") == 1 &&
        !utimensat(AT_FDCWD, last_file, (struct timespec[]){{1, 0}, {1, 0}}, 0));
  CHECK_COMPILES(0); /* which makes the oldest entry the newest */
  make_file("cache/results.kernel", 300 * MIB, 10);
  make_file("cache/0000000000000000.kernel.0123456789abcdef.part", 100 * MIB, 10);
  make_file("cache/0000000000000001.kernel", 100 * MIB, 20);
  make_file("cache/0000000000000002.kernel", 100 * MIB, 30);
  make_file("cache/0000000000000003.kernel", 100 * MIB, 40);
  block_size = 4;
  before_exit = await_trimming;
  CHECK_COMPILES(1);
  CHECK_EQ(count_files("cache/000000000000000[01]*"), 0);
  CHECK_EQ(count_files("cache/*"), 5);
}

static bool scan_for_ever(const char* function) {
  if (!strcmp(function, "scandirat64")) sleep(60);
  return !strcmp(function, "scandirat64") && raise(SIGKILL);
}

static void nothing_waits_for_a_scan(void) {
  begin();
  on_file_call = scan_for_ever;
  CHECK_COMPILES(1);
}

static const char* spoil_all_but_portable(const char* kernel) {
  return strstr(kernel, "portable") ? "" : "#define atomicAdd(target, value) (*(target) += 2 * (value))";
}

static void a_failed_check_is_remembered(void) {
  begin();
  the_mock.on_compile = spoil_all_but_portable;
  capture_stderr();
  CHECK_COMPILES(2);
  CHECK_CONTAINS(captured_stderr(), "its check gave");
  capture_stderr();
  CHECK_COMPILES(0);
  CHECK_CONTAINS(captured_stderr(), "in an earlier run");
}

static int fail_first_launch(const char* function) {
  enum { LAUNCH_TIMEOUT = 702 };
  static atomic_flag has_failed = ATOMIC_FLAG_INIT;
  return !strcmp(function, "launch") && !atomic_flag_test_and_set(&has_failed) ? LAUNCH_TIMEOUT : 0;
}

static void a_fault_of_the_device_is_not(void) {
  begin();
  the_mock.on_call = fail_first_launch;
  capture_stderr();
  CHECK_COMPILES(2);
  CHECK_CONTAINS(captured_stderr(), "replaced by its portable form");
  the_mock.on_call = NULL;
  CHECK_COMPILES(1);
}

static void a_folder_that_anyone_can_write_to_is_not_used(void) {
  begin();
  CHECK_COMPILES(1);
  CHECK_OK(chmod("cache", 01777));
  check_compiles_with_a_line("anyone can write");
  block_size = 4;
  check_compiles_with_a_line("anyone can write");
  CHECK_EQ(count_files("cache/*"), 1);
}

/* As /tmp/kernels would be, if somebody else got there first. */
static void a_strangers_folder_in_a_public_place_is_not_used(void) {
  enum { STRANGER = 12345 };
  begin();
  setenv("DBCSR_ACC_CACHE", "public/first/cache", 1);
  CHECK_COMPILES(1);
  CHECK(!chmod("public", 01777) && !chmod("public/first", 0755) && !chmod("public/first/cache", 0755));
  CHECK_COMPILES(0);
  if (chown("public/first/cache", STRANGER, -1)) test_skip("only root can give a folder away");
  CHECK_COMPILES(0);
  CHECK_OK(chown("public/first", STRANGER, -1));
  check_compiles_with_a_line("anyone could have made");
}

static void a_site_cache_is_read_and_new_kernels_go_to_the_users(void) {
  begin();
  CHECK_COMPILES(1);
  CHECK_OK(chmod("cache", 0555));
  CHECK_COMPILES(0);
  block_size = 4;
  check_miss_and_repair();
  CHECK(count_files("cache/*") == 1 && count_files(".cache/dbcsr_acc/*") == 1);
}

TEST_MAIN(FRESH_CASE(a_second_run_compiles_nothing), FRESH_CASE(the_default_folder_is_private),
          FRESH_CASE(whatever_shapes_the_binary_is_in_the_key), FRESH_CASE(cold_processes_share_a_folder),
          FRESH_CASE(a_killed_writer_harms_nobody), FRESH_CASE(a_full_disk_leaves_nothing_behind),
          FRESH_CASE(a_damaged_entry_is_a_miss), FRESH_CASE(a_foreign_entry_is_a_miss),
          FRESH_CASE(an_unset_or_read_only_home_costs_only_time),
          FRESH_CASE(a_setting_that_is_no_folder_is_explained),
          FRESH_CASE(the_size_is_capped_and_other_files_stay), FRESH_CASE(nothing_waits_for_a_scan),
          FRESH_CASE(a_failed_check_is_remembered), FRESH_CASE(a_fault_of_the_device_is_not),
          FRESH_CASE(a_folder_that_anyone_can_write_to_is_not_used),
          FRESH_CASE(a_strangers_folder_in_a_public_place_is_not_used),
          FRESH_CASE(a_site_cache_is_read_and_new_kernels_go_to_the_users))
