#include "arguments/sources.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int split_dimensions(char* text, char** words, int most) {
  int count = 0;
  while (text && count < most - 1) words[count++] = strsep(&text, "xX");
  if (text) words[count++] = text;
  return count;
}

static void add_shape(options_t* options, char* text) {
  case_t outline = options_outline(options);
  if (strchr(text, ':')) outline.shape.type = parse_type(strsep(&text, ":"));
  char* dimensions = strsep(&text, "@");
  if (text) outline.size = parse_integer(text, "the count after @", 1, DBCSR_ACC_MAX_STACK_SIZE);
  char shown[64], *words[4];
  snprintf(shown, sizeof shown, "%s", dimensions);
  if (split_dimensions(dimensions, words, COUNT_OF(words)) != (options->transposes ? 2 : 3))
    refuse("'%s' is no shape: write %s", shown, options->transposes ? "MxN[@COUNT]" : "MxNxK[@COUNT]");
  outline.shape.m = parse_integer(words[0], "M", 1, DBCSR_ACC_MAX_DIM);
  outline.shape.n = parse_integer(words[1], "N", 1, DBCSR_ACC_MAX_DIM);
  if (!options->transposes) outline.shape.k = parse_integer(words[2], "K", 1, DBCSR_ACC_MAX_DIM);
  cases_add(&options->cases, synthetic_case(outline));
}

void add_shapes(options_t* options, const char* list) {
  static const char separators[] = ",; \t\r\n";
  if (!list[strspn(list, separators)]) refuse("the list of shapes is empty");
  char *copy = memcpy(allocate(strlen(list), 1), list, strlen(list)), *rest = NULL;
  for (char* word = strtok_r(copy, separators, &rest); word; word = strtok_r(NULL, separators, &rest))
    add_shape(options, word);
  free(copy);
}

void add_synthetic_table(options_t* options) {
  const int first = options->cases.count;
  add_shapes(options, "4x4x4 5x5x5 8x8x8 13x13x13 23x23x23 32x32x32 9x22x32 45x45x45@10000 64x64x64@4000");
  for (int i = first; i < options->cases.count; i++) options->cases.items[i].set = SET_SYNTHETIC;
  add_shapes(options, "80x80x80@3000 23x23x23@150 128x128x128@500 5x5x180@3000 320x544x515@10");
  if (!options->type) add_shapes(options, "float:23x23x23 cdouble:23x23x23");
}

void add_random_shapes(options_t* options, int count) {
  enum { LARGEST = 49 };
  uint64_t random = random_bits(options->seed);
  for (int i = 0; i < count; i++) {
    case_t outline = options_outline(options);
    outline.shape.m = 1 + random_below(&random, LARGEST);
    outline.shape.n = 1 + random_below(&random, LARGEST);
    outline.shape.k = 1 + random_below(&random, LARGEST);
    cases_add(&options->cases, synthetic_case(outline));
  }
}

/* Small enough that compiling, not copying or multiplying, decides the time. */
void add_cold_stacks(options_t* options) {
  enum { ENTRIES = 3000, BLOCKS = 100 };
  static const int sizes[] = {9, 22, 32};
  case_t outline = options_outline(options);
  outline.size = ENTRIES;
  outline.nblocks[A] = outline.nblocks[B] = BLOCKS;
  for (int i = 0; i < 27; i++) {
    outline.shape.m = sizes[i / 9];
    outline.shape.n = sizes[i / 3 % 3];
    outline.shape.k = sizes[i % 3];
    cases_add(&options->cases, synthetic_case(outline));
  }
}
