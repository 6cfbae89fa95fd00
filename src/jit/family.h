/* A family of kernels, a recipe for one of them, and the kernel that is built from it. */
#pragma once

#include "runtime/execute.h"

typedef struct family family_t;
typedef struct source source_t; /* source.h */
typedef struct trial trial_t;   /* trial.h */

enum { MOST_PARAMS = 16, MOST_LEANER = 12 };

/* In the order of the family's list. Each family views them through a struct of its own. */
typedef struct {
  int values[MOST_PARAMS];
} params_t;

typedef struct {
  const char* name;
  int least, most;
  int fallback; /* for a table without the column */
} param_t;

/* Everything that decides a kernel's source, the device aside. It has no padding, so that it can be a key. */
typedef struct {
  const family_t* family;
  type_t type;
  dims_t dims;  /* as far as the family has use for them, else 0 */
  int variant;  /* the family's own flags */
  int portable; /* no instruction of a particular vendor */
  params_t params;
} recipe_t;

typedef struct {
  char text[64];
} kernel_name_t;

typedef struct {
  char text[32 * MOST_PARAMS];
} params_text_t;

/* A kernel that is loaded on a device. */
typedef struct {
  device_t* device;
  recipe_t recipe;
  kernel_name_t name;
  params_text_t params;
  int threads;          /* of a group */
  size_t spilled_bytes; /* of a thread; 0 unless recipe_minds_spills */
  void* layout;         /* what the family's lay_out has worked out */
  void* handle;         /* the backend's */
} kernel_t;

/* A short stack wants its work spread, a long one wants reuse, short runs want cheap updates of C, and the
 * large blocks of a mixed one want large tiles. */
typedef enum { LONG_STACK, SHORT_STACK, SHORT_RUNS, LARGE_BLOCKS } stack_kind_t;

typedef void (*candidate_visitor_t)(void* context, params_t params);

struct family {
  /* A kernel's name has these around its type. Without a suffix it ends in its dimensions. */
  const char *prefix, *suffix;

  const param_t* params;
  int nparams;
  /* Ignores the recipe's own parameters, as list_candidates does. NULL for a family without any. */
  params_t (*choose_params)(const recipe_t* recipe, const hardware_t* hardware, stack_kind_t kind);

  /* The next three are NULL for a family that is not tuned. */
  const char* table_name;
  /* Fails with the reason unless a recipe whose parameters are within their ranges compiles in bounded time,
   * launches on the device and is right for all work. */
  status_t (*check_params)(const recipe_t* recipe, const hardware_t* hardware);
  /* Visits the legal parameters that have a chance to win. */
  void (*list_candidates)(const recipe_t* recipe, const hardware_t* hardware, candidate_visitor_t visit,
                          void* context);
  /* If the kernel with its own choice of parameters spills, the family offers up to MOST_LEANER others, the
   * fastest first, and gives their number. Illegal and repeated ones are passed over. May be NULL. */
  int (*list_leaner)(const recipe_t* recipe, const hardware_t* hardware, size_t spilled_bytes,
                     params_t* leaner);

  /* Works out what launches need of a recipe, once. NULL if that is nothing. */
  size_t layout_size;
  void (*lay_out)(const recipe_t* recipe, const hardware_t* hardware, void* layout);
  void (*write_source)(source_t* source);
  /* Queues the kernel on work of the type that the family's header names. */
  status_t (*launch)(const kernel_t* kernel, stream_t* stream, const void* work);
  /* The first-use check: it is called for each round, on an empty trial. */
  status_t (*check)(const kernel_t* kernel, trial_t* trial, int round);
  int check_rounds;

  bool is_optional;  /* work goes on without a kernel that failed */
  bool starts_early; /* its kernel begins with await_earlier_kernel */
};

static inline bool recipe_starts_early(const recipe_t* recipe, const hardware_t* hardware) {
  return recipe->family->starts_early && hardware->has_early_start && !recipe->portable;
}

/* Such as smm_double_23x23x23, as profilers show it. */
kernel_name_t recipe_name(const recipe_t* recipe);
/* Gives the recipe its family's own choice of parameters. */
void recipe_choose(recipe_t* recipe, const hardware_t* hardware, stack_kind_t kind);
/* Fails with the reason unless the recipe's parameters are legal. */
status_t recipe_check(const recipe_t* recipe, const hardware_t* hardware);
/* Whether there is anything to do if its kernel spills. */
static inline bool recipe_minds_spills(const recipe_t* recipe, const hardware_t* hardware) {
  return recipe->family->list_leaner && hardware->info.is_gpu && !recipe->portable;
}

/* -1 for an unknown name. Ignores letter case. */
int param_index(const family_t* family, const char* name, size_t length);
params_t params_fallback(const family_t* family);
/* Words of the form name=value, separated by blanks. */
params_text_t params_format(const family_t* family, params_t params);
/* Changes only the parameters that the text names. */
status_t params_parse(const family_t* family, const char* text, params_t* params);

/* ---- For a family's launch ---- */

static inline argument_t buffer_argument(const void* buffer, int64_t shift) {
  return (argument_t){buffer, sizeof shift, {.shift = shift}};
}

static inline argument_t int_argument(int value) {
  return (argument_t){NULL, sizeof value, {.as_int = value}};
}

/* A kernel's REAL. */
static inline argument_t real_argument(type_t type, double value) {
  if (type_is_double(type)) return (argument_t){NULL, sizeof(double), {.as_double = value}};
  return (argument_t){NULL, sizeof(float), {.as_float = (float)value}};
}

static inline status_t kernel_launch(const kernel_t* kernel, stream_t* stream, int groups, int local_bytes,
                                     const argument_t* arguments, int narguments) {
  const launch_t launch = {groups,      kernel->threads,
                           local_bytes, arguments,
                           narguments,  recipe_starts_early(&kernel->recipe, &kernel->device->hardware)};
  return stream_launch(stream, kernel->handle, &launch);
}

/* The largest group of at most `wanted` threads that suits the device. */
int threads_for(int wanted, const hardware_t* hardware);
