/* Checks and times whole block-sparse products. */
#include "common/json.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/table.h"
#include "common/words.h"
#include "library/node.h"
#include "sparse/timed.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: acc_bench_sparse [OPTION...] [NAME...]\n"
    "Checks and times C += A B for random square block-sparse matrices.\n"
    "\n"
    "  --suite          the matrices water23, sparse23, md, amorph, tio2, xtb and kinds6; a NAME takes one\n"
    "  --sizes 5,13     the sizes of the block rows, over and over (23)\n"
    "  --rows N         block rows (200)\n"
    "  --occupation X   the share of the blocks that A and B have, within the band (0.5)\n"
    "  --band N         no block lies further from the diagonal\n"
    "  --filter EPS     the threshold for products and blocks (0)\n"
    "  --decay D        the blocks' magnitudes spread over D powers of ten (0, or 8 with a filter)\n"
    "  --retain         C is as occupied as A, and keeps its pattern\n"
    "  --type TYPE      float, double, cfloat or cdouble (double)\n"
    "  --repeat N       timed runs, of which the median counts (3)\n"
    "  --json           print JSON\n"
    "\n"
    "Options also change the named matrices. The exit status is 1 for a wrong result and 2 for a refusal.\n";

static const problem_t suite[] = {
    {"water23", {23}, 1, 400, .occupation = 0.5},
    {"sparse23", {23}, 1, 800, .occupation = 0.1},
    {"md", {9, 9, 22, 32}, 4, 400, .occupation = 0.5},
    {"amorph", {13, 5}, 2, 600, .occupation = 0.4},
    {"tio2", {26, 13, 13}, 3, 360, .occupation = 0.4},
    {"xtb", {2, 2, 4, 8, 1, 9}, 6, 600, .occupation = 0.4},
    {"kinds6", {5, 5, 13, 14, 18, 26, 32}, 7, 420, .occupation = 0.4},
};
static const problem_t custom = {"custom", {23}, 1, 200, .occupation = 0.5};

static const char* const phase_names[DBCSR_ACC_NPHASES] = {"norms", "pattern",  "scale", "count",
                                                           "list",  "multiply", "filter"};

/* ---- The command line ---- */

typedef struct {
  problem_t given; /* negative, or no sizes, where the problem's own value holds */
  bool wants_suite, wants_json;
  int repeats;
} options_t;

static double parse_real(const char* text, const char* what, double most) {
  char* end = NULL;
  const double number = strtod(text, &end);
  if (end == text || *end || !double_is_finite(&number) || number < 0 || number > most)
    refuse("%s is '%.40s', not a number from 0 to %g", what, text, most);
  return number;
}

static void parse_sizes(char* text, problem_t* problem) {
  problem->nsizes = 0;
  while (text) {
    if (problem->nsizes == MOST_SIZES) refuse("--sizes has more than %d sizes", MOST_SIZES);
    problem->sizes[problem->nsizes++] = parse_integer(strsep(&text, ","), "a size", 0, DBCSR_ACC_MAX_DIM);
  }
}

static options_t parse_options(int argc, char** argv) {
  enum { MOST_REPEATS = 10000, MOST_DECAY = 30 };
  static const double MOST_EPS = 1e30;
  static const struct option known[] = {{"suite", no_argument, NULL, 'S'},
                                        {"sizes", required_argument, NULL, 's'},
                                        {"rows", required_argument, NULL, 'r'},
                                        {"occupation", required_argument, NULL, 'o'},
                                        {"band", required_argument, NULL, 'b'},
                                        {"filter", required_argument, NULL, 'f'},
                                        {"decay", required_argument, NULL, 'd'},
                                        {"retain", no_argument, NULL, 'R'},
                                        {"type", required_argument, NULL, 't'},
                                        {"repeat", required_argument, NULL, 'n'},
                                        {"json", no_argument, NULL, 'j'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  options_t options = {
      .given = {.rows = -1, .occupation = -1, .band = INT_MAX, .decay = -1, .type = dbcsr_type_real_8},
      .repeats = 3};
  problem_t* given = &options.given;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'S': options.wants_suite = true; break;
    case 's': parse_sizes(optarg, given); break;
    case 'r': given->rows = parse_integer(optarg, "--rows", 1, DBCSR_ACC_SPARSE_MAX_ROWS); break;
    case 'o': given->occupation = parse_real(optarg, "--occupation", 1); break;
    case 'b': given->band = parse_integer(optarg, "--band", 0, INT_MAX); break;
    case 'f': given->filter_eps = parse_real(optarg, "--filter", MOST_EPS); break;
    case 'd': given->decay = parse_real(optarg, "--decay", MOST_DECAY); break;
    case 'R': given->retains = true; break;
    case 't': given->type = parse_type(optarg); break;
    case 'n': options.repeats = parse_integer(optarg, "--repeat", 1, MOST_REPEATS); break;
    case 'j': options.wants_json = true; break;
    case 'h': fputs(usage, stdout); exit(flush_output(0));
    default: refuse("see --help");
    }
  }
  return options;
}

static problem_t adapt(const problem_t* base, problem_t given) {
  enum { DECAY_FOR_A_FILTER = 8 };
  given.name = base->name;
  if (given.nsizes == 0) {
    memcpy(given.sizes, base->sizes, sizeof given.sizes);
    given.nsizes = base->nsizes;
  }
  if (given.rows < 0) given.rows = base->rows;
  if (given.occupation < 0) given.occupation = base->occupation;
  if (given.decay < 0) given.decay = given.filter_eps > 0 ? DECAY_FOR_A_FILTER : 0;
  return given;
}

static const problem_t* named(const char* name) {
  for (int i = 0; i < COUNT_OF(suite); i++)
    if (strcmp(name, suite[i].name) == 0) return &suite[i];
  refuse("no matrix is called '%.40s': see --help", name);
}

/* ---- The report ---- */

static double gflops(const outcome_t* outcome, double seconds) {
  return outcome->report.flops / seconds * 1e-9;
}

static void print_heading(const device_t* device) {
  printf("%s, %s. Times are in ms.\n", device->backend, device->info.name);
  printf("%-19s%-27s%-34s%-9s%s\n", "", "on the device", "with copies, pinned", "pageable",
         " phases, waiting after each");
  printf("%-8s %9s %8s %8s %8s %8s %7s %7s %8s %8s", "matrix", "products", "time", "GFLOP/s", "work MB",
         "time", "up", "down", "GFLOP/s", "time");
  for (int i = 0; i < DBCSR_ACC_NPHASES; i++) printf(" %8s", phase_names[i]);
  printf("  check\n");
}

static void print_row(const problem_t* problem, const outcome_t* outcome) {
  static const double MS = 1e3, MB = 1e-6;
  const trip_t* pinned = &outcome->pinned;
  printf("%-8s %9lld", problem->name, outcome->report.products);
  print_figure(pinned->multiply * MS, 8, 2);
  print_figure(gflops(outcome, pinned->multiply), 8, 1);
  print_figure((double)outcome->report.workspace_bytes * MB, 8, 1);
  print_figure(pinned->total * MS, 8, 2);
  print_figure(pinned->upload * MS, 7, 2);
  print_figure(pinned->download * MS, 7, 2);
  print_figure(gflops(outcome, pinned->total), 8, 1);
  print_figure(outcome->pageable.total * MS, 8, 2);
  for (int i = 0; i < DBCSR_ACC_NPHASES; i++) print_figure(outcome->report.seconds[i] * MS, 8, 2);
  printf("  %s\n", outcome->is_right ? "ok" : "WRONG");
  fflush(stdout);
}

static void json_trip(const char* key, const trip_t* trip) {
  json_open(key, '{');
  json_number("seconds", trip->total);
  json_number("upload", trip->upload);
  json_number("multiply", trip->multiply);
  json_number("download", trip->download);
  json_close('}');
}

static void json_case(const problem_t* problem, const outcome_t* outcome) {
  json_open(NULL, '{');
  json_string("name", problem->name);
  json_string("type", type_name(problem->type));
  json_number("rows", problem->rows);
  json_number("occupation", problem->occupation);
  json_number("filter", problem->filter_eps);
  json_flag("right", outcome->is_right);
  json_number("products", (double)outcome->report.products);
  json_number("flops", outcome->report.flops);
  json_number("blocks", outcome->blocks);
  json_number("workspace_bytes", (double)outcome->report.workspace_bytes);
  json_number("seconds", outcome->pinned.multiply);
  json_number("gflops", gflops(outcome, outcome->pinned.multiply));
  json_trip("pinned", &outcome->pinned);
  json_trip("pageable", &outcome->pageable);
  json_open("phases", '{');
  for (int i = 0; i < DBCSR_ACC_NPHASES; i++) json_number(phase_names[i], outcome->report.seconds[i]);
  json_close('}');
  json_close('}');
}

static void json_begin(const device_t* device) {
  json_open(NULL, '{');
  json_string("backend", device->backend);
  json_string("device", device->info.name);
  json_open("cases", '[');
}

int main(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  problem_t* problems = allocate(argc + COUNT_OF(suite), sizeof *problems);
  int count = 0;
  for (int i = 0; options.wants_suite && i < COUNT_OF(suite); i++)
    problems[count++] = adapt(&suite[i], options.given);
  for (int i = optind; i < argc; i++) problems[count++] = adapt(named(argv[i]), options.given);
  if (count == 0) problems[count++] = adapt(&custom, options.given);

  if (!variable("DBCSR_ACC_JIT")) setenv("DBCSR_ACC_JIT", "wait", true); /* so that no stand-in is timed */
  const device_t device = device_chosen();
  require_success(c_dbcsr_acc_set_active_device(device.index));
  require_success(c_dbcsr_acc_init());
  (options.wants_json ? json_begin : print_heading)(&device);
  bool all_right = true;
  for (int i = 0; i < count; i++) {
    const outcome_t outcome = measure_product(&problems[i], options.repeats);
    (options.wants_json ? json_case : print_row)(&problems[i], &outcome);
    all_right = all_right && outcome.is_right;
  }
  if (options.wants_json) {
    json_close(']');
    json_close('}');
  }
  free(problems);
  require_success(c_dbcsr_acc_finalize());
  return flush_output(all_right ? 0 : EXIT_WRONG);
}
