/* Says so if a program that acc_run started ends without having called the library. */
#include "api/preload.h"

#include "runtime/backends.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

static atomic_bool called;

/* At once and not at exit, since this process may be killed and leave a wrapper script to speak. */
static void note_call(void) {
  if (!called && !atomic_exchange(&called, true)) marker_set();
}

__attribute__((constructor)) static void watch_for_calls(void) { backends_on_selection(note_call); }

static bool is_own(const char* marker) {
  char own_folder[64];
  snprintf(own_folder, sizeof own_folder, "/proc/%d/", (int)getpid());
  return strncmp(marker, own_folder, strlen(own_folder)) == 0;
}

__attribute__((destructor)) static void report_no_call(void) {
  const char* marker = called ? NULL : marker_path();
  struct stat file;
  if (!marker || !is_own(marker) || stat(marker, &file) != 0 || file.st_size > 0 || !is_first_rank()) return;
  say("the program never called this library: acc_run needs a DBCSR that is shared and was built for an "
      "accelerator; build any other with use_dbcsr_acc.cmake");
}
