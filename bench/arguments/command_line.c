#include "arguments/command_line.h"

#include "arguments/classic.h"
#include "arguments/recorded.h"
#include "arguments/shapes.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  WORD = 1,
  HELP = 'h',
  TYPE = 256,
  SEED,
  THREADS,
  JSON,
  AGAINST,
  SUITE,
  SHAPES,
  STACK,
  SET,
  SYNTHETIC,
  RANDOM_SHAPES,
  FEED,
  COLD,
  KEEP_CACHES
};
enum { MULTIPLY_ONLY = 7 };

/* The first MULTIPLY_ONLY are not for acc_bench_trans. */
static const struct option known[] = {
    {"stack", required_argument, NULL, STACK},
    {"set", required_argument, NULL, SET},
    {"feed", no_argument, NULL, FEED},
    {"synthetic", no_argument, NULL, SYNTHETIC},
    {"random-shapes", required_argument, NULL, RANDOM_SHAPES},
    {"cold", no_argument, NULL, COLD},
    {"keep-caches", no_argument, NULL, KEEP_CACHES},
    {"suite", no_argument, NULL, SUITE},
    {"shapes", required_argument, NULL, SHAPES},
    {"type", required_argument, NULL, TYPE},
    {"seed", required_argument, NULL, SEED},
    {"threads", required_argument, NULL, THREADS},
    {"json", no_argument, NULL, JSON},
    {"against", required_argument, NULL, AGAINST},
    {"help", no_argument, NULL, HELP},
    {0},
};

typedef struct {
  int code;
  const char* value;
} argument_t;

/* An option that names work, with its values. */
typedef struct {
  int code;
  const char** values;
  int nvalues;
} source_t;

static argument_t next_argument(int argc, char** argv, bool transposes) {
  /* A negative stack size is no option. */
  if (optind < argc && argv[optind][0] == '-' && isdigit((unsigned char)argv[optind][1]))
    return (argument_t){WORD, argv[optind++]};
  const int code = getopt_long(argc, argv, "-h", known + (transposes ? MULTIPLY_ONLY : 0), NULL);
  if (code == '?') refuse("see --help");
  return (argument_t){code, optarg};
}

/* Gives false for an argument that names work, which must wait until all settings are known. */
static bool take_setting(options_t* options, argument_t argument) {
  const char* value = argument.value;
  switch (argument.code) {
  case TYPE: options->type = parse_type(value); return true;
  case SEED: options->seed = parse_integer(value, "--seed", 0, INT_MAX); return true;
  case THREADS: options->method.threads = parse_integer(value, "--threads", 1, MAX_THREADS); return true;
  case JSON: options->json = true; return true;
  case AGAINST: options->against = value; return true;
  case FEED: options->method.feed = true; return true;
  case COLD: options->method.cold = true; return true;
  case KEEP_CACHES: options->keep_caches = true; return true;
  default: return false;
  }
}

static void take_source(options_t* options, source_t source) {
  enum { MOST_RANDOM_SHAPES = 10000 };
  const char* value = source.values[0];
  switch (source.code) {
  case STACK:
    for (int i = 0; i < source.nvalues; i++) add_stack_path(options, source.values[i]);
    break;
  case SUITE:
    if (options->transposes)
      add_common_transposes(options);
    else
      add_suite(options);
    break;
  case SET: add_sets(options, value); break;
  case SYNTHETIC: add_synthetic_table(options); break;
  case SHAPES: add_shapes(options, source.values, source.nvalues); break;
  default: add_random_shapes(options, parse_integer(value, "--random-shapes", 1, MOST_RANDOM_SHAPES));
  }
}

static void read_variables(options_t* options) {
  enum { MOST_COPIES = 1000000 };
  const double check = real_variable("CHECK", -1);
  options->method.unchecked = check == 0;
  options->method.check = fmax(check, 0);
  const int copies = integer_variable("NREPEAT_H2D", 1, 0, MOST_COPIES);
  options->method.extra_copies = copies > 0 ? copies - 1 : 0;
  options->least_rates =
      (rates_t){real_variable("CHECK_H2D", 0), real_variable("CHECK_DEV", 0), real_variable("CHECK_HST", 0)};
}

/* The arguments that name work. */
typedef struct {
  source_t* sources;
  const char** values; /* of all sources */
  const char** words;  /* that belong to no option */
  int nsources, nvalues, nwords;
} work_t;

static void begin_source(work_t* work, int code) {
  work->sources[work->nsources++] = (source_t){code, work->values + work->nvalues, 0};
}

static void add_value(work_t* work, const char* value) {
  work->values[work->nvalues++] = value;
  work->sources[work->nsources - 1].nvalues++;
}

static void add_work(options_t* options, const work_t* work) {
  enum { FEEDING_THREADS = 8 };
  method_t* method = &options->method;
  const bool has_threads = method->threads || method->feed;
  if (options->keep_caches && !method->cold) refuse("--keep-caches goes with --cold");
  if (method->cold && (work->nsources || work->nwords || has_threads))
    refuse("--cold has its own stacks and one thread: run the rest separately");
  if (work->nsources && work->nwords)
    refuse("'%s' does not go with options that name stacks: see --help", work->words[0]);
  options->classic = !method->cold && !work->nsources && !options->json && !options->against && !has_threads;
  if (!method->threads) method->threads = method->feed ? FEEDING_THREADS : 1;

  if (method->cold)
    add_cold_stacks(options);
  else if (!work->nsources)
    add_classic_runs(options, work->words, work->nwords);
  for (int i = 0; i < work->nsources; i++) take_source(options, work->sources[i]);
}

options_t read_command_line(int argc, char** argv, bool transposes, const char* usage) {
  options_t options = {.program = argv[0], .transposes = transposes, .seed = 1};
  work_t work = {.sources = allocate(argc, sizeof(source_t)),
                 .values = allocate(argc, sizeof(char*)),
                 .words = allocate(argc, sizeof(char*))};
  bool takes_words = false; /* the option before does */
  for (;;) {
    const argument_t argument = next_argument(argc, argv, transposes);
    if (argument.code == -1) break;
    if (argument.code == HELP) {
      fputs(usage, stdout);
      exit(flush_output(0));
    }
    if (argument.code != WORD) takes_words = argument.code == STACK || argument.code == SHAPES;
    if (argument.code == WORD && takes_words) {
      add_value(&work, argument.value);
    } else if (argument.code == WORD) {
      work.words[work.nwords++] = argument.value;
    } else if (!take_setting(&options, argument)) {
      begin_source(&work, argument.code);
      add_value(&work, argument.value);
    }
  }
  while (optind < argc) work.words[work.nwords++] = argv[optind++]; /* those after "--" */
  read_variables(&options);
  add_work(&options, &work);
  free(work.sources);
  free(work.values);
  free(work.words);
  return options;
}
