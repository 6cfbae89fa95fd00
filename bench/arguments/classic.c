#include "arguments/classic.h"

#include "arguments/sources.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DIM = 23, DEFAULT_REPEATS = 3, UNCHECKED_REPEATS = 66, MOST_REPEATS = 1000000 };
enum { MOST_WORDS = 8, MOST_LINE_BYTES = 1024 };

typedef struct {
  char** next;
  int left;
} words_t;

/* A missing word is 0, which selects the default. */
static const char* take_word(words_t* words) { return words->left-- > 0 ? *words->next++ : "0"; }

static int take_number(words_t* words, const char* what, int fallback, int most) {
  const int number = parse_integer(take_word(words), what, 0, most);
  return number ? number : fallback;
}

static bool next_is_shape(const words_t* words) { return words->left > 0 && strpbrk(*words->next, "xX"); }

static void take_dimensions(words_t* words, case_t* outline) {
  char* parts[3];
  words_t joined = {parts, 0};
  if (next_is_shape(words)) {
    joined.left = split_dimensions((char*)take_word(words), parts, outline->transposes ? 2 : 3);
    words = &joined;
  }
  outline->shape.m = take_number(words, "M", DEFAULT_DIM, DBCSR_ACC_MAX_DIM);
  outline->shape.n = take_number(words, "N", outline->shape.m, DBCSR_ACC_MAX_DIM);
  if (!outline->transposes) outline->shape.k = take_number(words, "K", outline->shape.m, DBCSR_ACC_MAX_DIM);
}

static int size_within(case_t outline, double budget) {
  int fits = 0, exceeds = DBCSR_ACC_MAX_STACK_SIZE + 1;
  while (exceeds - fits > 1) {
    outline.size = (fits + exceeds) / 2;
    *(synthetic_bytes(outline) <= budget ? &fits : &exceeds) = outline.size;
  }
  if (!fits) refuse("a budget of %.0f bytes is too small for one entry", budget);
  return fits;
}

static int stack_size(const case_t* outline, const char* word, int run) {
  enum { GRAIN = 100 };
  static const char units[] = "kmg";
  char* suffix = NULL;
  const double amount = (double)strtoll(word, &suffix, 10);
  const char* unit = *suffix && !suffix[1] ? strchr(units, tolower((unsigned char)*suffix)) : NULL;
  if (unit && amount > 0) return size_within(*outline, amount * (1 << 10 * (unit - units + 1)));
  const int size = parse_integer(word, "the stack size", -DBCSR_ACC_MAX_STACK_SIZE, DBCSR_ACC_MAX_STACK_SIZE);
  if (size >= 0) return size ? size : DEFAULT_STACK_SIZE;
  uint64_t random = random_bits(outline->seed) + run;
  return GRAIN * (1 + random_below(&random, (-size < GRAIN ? DEFAULT_STACK_SIZE : -size) / GRAIN));
}

static void apply_batchsize_variable(case_t* outline, int run) {
  const char* value = variable("SMM_BATCHSIZE");
  if (!value) return;
  char text[64], *repeats = text;
  snprintf(text, sizeof text, "%s", value);
  const char* size = strsep(&repeats, ",");
  if (!*size || size[strspn(size, "-0123456789kmgKMG ")])
    refuse("SMM_BATCHSIZE is '%s', not SIZE[,NREPEAT]", value);
  outline->size = stack_size(outline, size, run);
  const int count = repeats ? parse_integer(repeats, "NREPEAT in SMM_BATCHSIZE", 0, MOST_REPEATS) : 0;
  if (count) outline->least_calls = count;
}

static void add_run(options_t* options, words_t words) {
  case_t outline = options_outline(options);
  outline.padded = !outline.transposes;
  words_t none = {0}, *counts = next_is_shape(&words) ? &none : &words;
  const int repeats = options->method.unchecked ? UNCHECKED_REPEATS : DEFAULT_REPEATS;
  outline.least_calls = take_number(counts, "nrepeat", repeats, MOST_REPEATS);
  const char* size = take_word(counts);
  take_dimensions(&words, &outline);
  if (outline.transposes) {
    outline.untouched = take_number(&words, "the offset", 0, DBCSR_ACC_MAX_STACK_SIZE);
  } else {
    outline.nblocks[C] = take_number(&words, "nc", 0, INT_MAX);
    outline.nblocks[A] = take_number(&words, "na", 0, INT_MAX);
    outline.nblocks[B] = take_number(&words, "nb", 0, INT_MAX);
  }
  if (words.left > 0) refuse("'%.40s' is one argument too many: see --help", *words.next);
  outline.size = outline.untouched + stack_size(&outline, size, options->cases.count);
  if (!outline.transposes) apply_batchsize_variable(&outline, options->cases.count);
  cases_add(&options->cases, synthetic_case(outline));
}

/* Takes any line ending. Gives false at the end of the file. */
static bool read_line(FILE* file, char* line) {
  int length = 0, byte = 0;
  while ((byte = getc(file)) != EOF && byte != '\n' && byte != '\r') {
    if (byte == '\0') refuse("a NUL byte: the file is binary or UTF-16; save it as UTF-8 text");
    if (length == MOST_LINE_BYTES) refuse("the line is longer than %d bytes", MOST_LINE_BYTES);
    line[length++] = (char)byte;
  }
  if (ferror(file)) refuse("cannot read the file: %s", strerror(errno));
  line[length] = '\0';
  if (byte == '\r' && (byte = getc(file)) != '\n') ungetc(byte, file);
  return byte != EOF || length > 0;
}

static void add_line(options_t* options, char* line) {
  static const char byte_order_mark[] = "\xef\xbb\xbf", separators[] = " \t,;\"";
  if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0) line += strlen(byte_order_mark);
  line[strcspn(line, "#")] = '\0';
  char *words[MOST_WORDS + 1], *rest = NULL;
  int count = 0;
  while (count < COUNT_OF(words) && (words[count] = strtok_r(count ? NULL : line, separators, &rest)))
    count++;
  if (count == 0) return;
  if (!isdigit((unsigned char)*words[0]))
    refuse("expected the arguments of a run, found '%.40s'; a title or comment must begin with #", words[0]);
  add_run(options, (words_t){words, count});
}

static void add_file(options_t* options, const char* path) {
  FILE* file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
  if (!file) refuse("'%s' is neither a number, a shape nor a readable file: %s", path, strerror(errno));
  char line[MOST_LINE_BYTES + 1];
  for (long number = 1;; number++) {
    blame_line(path, number);
    if (!read_line(file, line)) break;
    add_line(options, line);
  }
  blame_line(NULL, 0);
  if (file != stdin) fclose(file);
  if (!options->cases.count) refuse("%s: the file lists no runs", path);
  options->from_file = true;
}

void add_classic_runs(options_t* options, char** words, int nwords) {
  if (nwords == 1 && (!isdigit((unsigned char)*words[0]) || words[0][strspn(words[0], "0123456789xX")]))
    add_file(options, words[0]);
  else
    add_run(options, (words_t){words, nwords});
}
