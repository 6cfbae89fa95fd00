#include "common/messages.h"
#include "dbcsr_acc_ext.h"
#include "info/fill_cache.h"
#include "info/self_test.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: acc_info                                       list the backends and their devices\n"
    "       acc_info --self-test                           check every device of the selected backend\n"
    "       acc_info --fill-cache SHAPES... [--type TYPE]  compile the kernels for these shapes\n"
    "\n"
    "SHAPES are block sizes (5 13 23), groups of them (5 13, 23), shapes (13x5x13), or files and folders:\n"
    "lists of shapes, outputs of CP2K or dbcsr_perf, and recorded stacks.\n"
    "TYPE is float, double (default), cfloat or cdouble.\n"
    "Environment: DBCSR_ACC_BACKEND; for --fill-cache also DBCSR_ACC_CACHE and DEVICE.\n";

static void print_device(int backend, int index) {
  c_dbcsr_acc_device_info_t device;
  if (c_dbcsr_acc_device_info(backend, index, &device)) {
    printf("  device %d: not usable\n", index);
    return;
  }
  printf("  device %d: %s (%s, ", index, device.name, device.is_gpu ? "GPU" : "no GPU");
  if (*device.arch) printf("%s, ", device.arch);
  printf("%d compute units, %.1f GiB, %s)\n", device.compute_units, (double)device.memory_bytes / (1 << 30),
         device.has_fp64 ? "FP64" : "no FP64");
}

static void print_backend(int backend) {
  c_dbcsr_acc_backend_info_t info;
  if (c_dbcsr_acc_backend_info(backend, &info)) return;
  if (info.ndevices)
    printf("%s: %d device%s\n", info.name, info.ndevices, info.ndevices == 1 ? "" : "s");
  else
    printf("%s: unavailable: %s\n", info.name, info.reason);
  for (int i = 0; i < info.ndevices; i++) print_device(backend, i);
  for (const char* line = info.libraries; *line; line += strspn(line, "\n")) {
    const int length = (int)strcspn(line, "\n");
    printf("  library: %.*s\n", length, line);
    line += length;
  }
}

/* Gives whether that backend can be used. */
static bool print_choice(const char* label, int backend) {
  c_dbcsr_acc_backend_info_t info;
  const bool usable = backend >= 0 && !c_dbcsr_acc_backend_info(backend, &info) && info.ndevices > 0;
  printf("%s: %s\n", label, usable ? info.name : "none");
  return usable;
}

static int list_backends(void) {
  printf("libdbcsr_acc %s (%s)\n\n", c_dbcsr_acc_version(), c_dbcsr_acc_features());
  for (int backend = 0; backend < c_dbcsr_acc_get_nbackends(); backend++) print_backend(backend);
  printf("\n");
  print_choice("auto takes", c_dbcsr_acc_auto_backend());
  return print_choice("selected", c_dbcsr_acc_active_backend()) ? 0 : EXIT_WRONG;
}

int main(int argc, char** argv) {
  static const struct option known[] = {{"self-test", no_argument, NULL, 's'},
                                        {"fill-cache", no_argument, NULL, 'f'},
                                        {"type", required_argument, NULL, 't'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  setvbuf(stdout, NULL, _IOLBF, 0); /* the library's messages belong between the lines */
  bool test = false, fill = false;
  const char* type = NULL;
  for (int code; (code = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (code) {
    case 's': test = true; break;
    case 'f': fill = true; break;
    case 't': type = optarg; break;
    case 'h': fputs(usage, stdout); return flush_output(0);
    default: refuse("see --help");
    }
  }
  if (test && fill) refuse("--self-test and --fill-cache do not go together");
  if (fill) return flush_output(fill_cache(parse_type(type ? type : "double"), argv + optind, argc - optind));
  if (type || optind < argc) refuse("block sizes and --type go with --fill-cache: see --help");
  return flush_output(test ? self_test() : list_backends());
}
