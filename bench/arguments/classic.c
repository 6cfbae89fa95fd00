#include "arguments/classic.h"

#include "arguments/shapes.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"
#include "workload/synthetic.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_DIM = 23, DEFAULT_REPEATS = 3, UNCHECKED_REPEATS = 66, MOST_REPEATS = 1000000 };

/* ---- Words. ---- */

typedef struct {
  const char* const* next;
  int left;
} words_t;

/* A missing word is 0, which selects the default. */
static const char* take_word(words_t* words) {
  if (words->left == 0) return "0";
  words->left--;
  return *words->next++;
}

static int take_number(words_t* words, const char* what, int fallback, int most) {
  const int number = parse_integer(take_word(words), what, 0, most);
  return number ? number : fallback;
}

static bool next_is_shape(const words_t* words) { return words->left > 0 && strpbrk(*words->next, "xX"); }

/* Splits the text in place. The last of `most` parts takes all that is left. */
static words_t split(char* text, const char* separators, const char** parts, int most) {
  int count = 0;
  while (text && count < most - 1) parts[count++] = strsep(&text, separators);
  if (text) parts[count++] = text;
  return (words_t){parts, count};
}

/* ---- The size of the stack. ---- */

/* The bytes that a word such as 64m stands for; 0 if it has no such suffix. */
static double parse_budget(const char* word) {
  char* suffix = NULL;
  const double amount = (double)strtoll(word, &suffix, 10);
  if (strlen(suffix) != 1) return 0;
  switch (tolower((unsigned char)*suffix)) {
  case 'k': return amount * (1 << 10);
  case 'm': return amount * (1 << 20);
  case 'g': return amount * (1 << 30);
  default: return 0;
  }
}

static int random_size(int limit, int seed, int run) {
  enum { GRAIN = 100 };
  if (limit < GRAIN) limit = DEFAULT_STACK_SIZE;
  uint64_t random = random_bits(seed) + run;
  return GRAIN * (1 + random_below(&random, limit / GRAIN));
}

static int parse_stack_size(const case_t* outline, const char* word, int run) {
  const double budget = parse_budget(word);
  if (budget > 0) {
    const int size = synthetic_size_within(*outline, budget);
    if (size == 0) refuse("a budget of %.0f bytes is too small for one entry", budget);
    return size;
  }
  const int size = parse_integer(word, "the stack size", -DBCSR_ACC_MAX_STACK_SIZE, DBCSR_ACC_MAX_STACK_SIZE);
  if (size < 0) return random_size(-size, outline->seed, run);
  return size ? size : DEFAULT_STACK_SIZE;
}

static void apply_batchsize_variable(case_t* outline, int run) {
  const char* name = variable("BATCHSIZE_SMM") ? "BATCHSIZE_SMM" : "SMM_BATCHSIZE"; /* the newer, the older */
  const char* value = variable(name);
  if (!value) return;
  char* copy = format_text("%s", value);
  const char* parts[2];
  words_t words = split(copy, ",;:|/", parts, COUNT_OF(parts));
  const char* size = take_word(&words);
  if (!*size || size[strspn(size, "-0123456789kmgKMG ")])
    refuse("%s is '%s', not SIZE[,NREPEAT]", name, value);
  outline->size = parse_stack_size(outline, size, run);
  char* what = format_text("NREPEAT in %s", name);
  outline->least_calls = take_number(&words, what, outline->least_calls, MOST_REPEATS);
  free(what);
  free(copy);
}

/* ---- One run. ---- */

static void take_separate_dimensions(words_t* words, case_t* outline) {
  outline->shape.m = take_number(words, "M", DEFAULT_DIM, DBCSR_ACC_MAX_DIM);
  outline->shape.n = take_number(words, "N", outline->shape.m, DBCSR_ACC_MAX_DIM);
  if (!outline->transposes) outline->shape.k = take_number(words, "K", outline->shape.m, DBCSR_ACC_MAX_DIM);
}

static void take_dimensions(words_t* words, case_t* outline) {
  if (!next_is_shape(words)) {
    take_separate_dimensions(words, outline);
    return;
  }
  char* shape = format_text("%s", take_word(words));
  const char* parts[3];
  words_t dimensions = split(shape, "xX", parts, outline->transposes ? 2 : 3);
  take_separate_dimensions(&dimensions, outline);
  free(shape);
}

static void add_run(options_t* options, words_t words) {
  const int run = options->cases.count;
  case_t outline = options_outline(options);
  outline.padded = !outline.transposes;
  outline.least_calls = options->method.unchecked ? UNCHECKED_REPEATS : DEFAULT_REPEATS;
  const char* size = "0"; /* read last, since a budget depends on all else */
  if (!next_is_shape(&words)) {
    outline.least_calls = take_number(&words, "nrepeat", outline.least_calls, MOST_REPEATS);
    size = take_word(&words);
  }
  take_dimensions(&words, &outline);
  if (outline.transposes) {
    outline.untouched = take_number(&words, "the offset", 0, DBCSR_ACC_MAX_STACK_SIZE);
  } else {
    outline.nblocks[C] = take_number(&words, "nc", 0, INT_MAX);
    outline.nblocks[A] = take_number(&words, "na", 0, INT_MAX);
    outline.nblocks[B] = take_number(&words, "nb", 0, INT_MAX);
  }
  if (words.left > 0) refuse("'%.40s' is one argument too many: see --help", *words.next);
  outline.size = outline.untouched + parse_stack_size(&outline, size, run);
  if (!outline.transposes) apply_batchsize_variable(&outline, run);
  cases_add(&options->cases, synthetic_case(outline));
}

/* ---- Files. ---- */

static void add_line(options_t* options, const char* path, const c_dbcsr_acc_named_t* line) {
  enum { MOST_ARGUMENTS = 8 };
  const char* parts[MOST_ARGUMENTS + 2]; /* then the first that is too many, and the rest */
  blame_line(path, line->line);
  add_run(options, split(line->arguments, " ", parts, COUNT_OF(parts)));
  blame_line(NULL, 0);
}

static void add_file(options_t* options, const char* path) {
  c_dbcsr_acc_shapes_t runs;
  require_success(c_dbcsr_acc_runs_read(path, options_type(options), &runs));
  for (const c_dbcsr_acc_named_t* run = runs.items; run < runs.items + runs.count; run++) {
    if (run->arguments) {
      add_line(options, path, run);
    } else {
      if (options->transposes) refuse("%s names products, not transposes: see --help", path);
      add_named(options, run);
      options->classic = false;
    }
  }
  c_dbcsr_acc_shapes_free(&runs);
  options->from_file = true;
}

/* ---- Which form the arguments have. ---- */

static bool is_number_or_shape(const char* word) {
  return isdigit((unsigned char)*word) && !word[strspn(word, "0123456789xX")];
}

static bool is_existing_path(const char* word) {
  return !is_number_or_shape(word) && access(word, F_OK) == 0;
}

/* DBCSR's benchmark takes no punctuation, no second shape and no file beside other words. */
static bool lists_shapes(const char* const* words, int nwords) {
  int nshapes = 0;
  for (int i = 0; i < nwords; i++) {
    if (strpbrk(words[i], ",:@") || is_existing_path(words[i])) return true;
    if (strpbrk(words[i], "xX")) nshapes++;
  }
  return nshapes > 1;
}

void add_classic_runs(options_t* options, const char* const* words, int nwords) {
  const bool is_one_name = nwords == 1 && !is_number_or_shape(words[0]);
  const bool is_list = lists_shapes(words, nwords);
  if (is_one_name && (is_existing_path(words[0]) || !is_list)) {
    add_file(options, words[0]);
  } else if (is_list) {
    add_shapes(options, words, nwords);
    options->classic = false;
  } else {
    add_run(options, (words_t){words, nwords});
  }
}
