#include "formats/shape_words.h"

#include "formats/stack_file.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define BLANKS " \t\r\n\"'"
#define SHAPE_SEPARATORS BLANKS ",;:|/"

enum { MOST_SIZES = 46 }; /* the cube root of DBCSR_ACC_MAX_NAMED_SHAPES */
enum { MOST_SHOWN = 60 };

typedef struct {
  int sizes[MOST_SIZES];
  int count;
} group_t;

typedef struct {
  const char* next;
  const char* word; /* where the shape or the sizes being read begin */
  type_t type;
  shape_list_t* list;
} scanner_t;

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static const char* after(const char* text, const char* letters) { return text + strspn(text, letters); }

static int shown_length(const char* word) { return min_int((int)strcspn(word, " \t\r\n"), MOST_SHOWN); }

static status_t take_number(scanner_t* scanner, const char* what, int most, int* value) {
  char* end = NULL;
  const long long number = strtoll(scanner->next, &end, 10); /* saturates */
  REQUIRE(number >= 1 && number <= most, "'%.*s': %s must be from 1 to %d", shown_length(scanner->word),
          scanner->word, what, most);
  scanner->next = end;
  *value = (int)number;
  return 0;
}

/* Where the next dimension begins, if a multiplication sign follows; else NULL. */
static const char* after_times(const char* text) {
  static const char* const signs[] = {"x", "X", "*", "\xc3\x97"};
  text = after(text, " \t");
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (strncmp(text, signs[i], strlen(signs[i])) == 0) return after(text + strlen(signs[i]), " \t");
  return NULL;
}

/* The length of "TYPE:", or 0. */
static int type_prefix(const char* text) {
  const int length = (int)strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return length && text[length] == ':' && is_digit(text[length + 1]) ? length + 1 : 0;
}

static bool begins_shape(const char* text) {
  return type_prefix(text) || (is_digit(*text) && after_times(after(text, DIGITS)));
}

static status_t no_shape(const scanner_t* scanner) {
  return fail(DBCSR_ACC_ERROR_ARGUMENT, "'%.*s' is no shape: write MxNxK, such as 5x13x5",
              shown_length(scanner->word), scanner->word);
}

static status_t take_type(scanner_t* scanner, type_t* type) {
  const int length = type_prefix(scanner->next);
  if (!length) return 0;
  char name[MOST_SHOWN];
  snprintf(name, sizeof name, "%.*s", length - 1, scanner->next);
  scanner->next += length;
  return type_parse(name, type);
}

/* [TYPE:]MxNxK[@ENTRIES] */
static status_t take_shape(scanner_t* scanner) {
  named_t item = {.shape = {.type = scanner->type, .max_kernel_dim = DEFAULT_MAX_KERNEL_DIM}};
  TRY(take_type(scanner, &item.shape.type));
  int* dims[] = {&item.shape.m, &item.shape.n, &item.shape.k};
  for (int i = 0; i < COUNT_OF(dims); i++) {
    if (i > 0) scanner->next = after_times(scanner->next);
    if (!scanner->next || !is_digit(*scanner->next)) return no_shape(scanner);
    TRY(take_number(scanner, "a block size", DBCSR_ACC_MAX_DIM, dims[i]));
  }
  if (*scanner->next == '@') {
    scanner->next++;
    TRY(take_number(scanner, "the count after @", DBCSR_ACC_MAX_STACK_SIZE, &item.size));
  }
  if (!strchr(SHAPE_SEPARATORS, *scanner->next) || after_times(scanner->next)) return no_shape(scanner);
  return shape_list_add(scanner->list, item);
}

status_t shape_line_read(const char* line, type_t type, shape_list_t* list) {
  scanner_t scanner = {.next = line, .type = type, .list = list};
  while (*(scanner.word = scanner.next = after(scanner.next, SHAPE_SEPARATORS))) {
    REQUIRE(begins_shape(scanner.word) || !is_digit(*scanner.word),
            "'%.*s' could be a block size, a dimension or a count: in a file, write shapes as MxNxK, or name "
            "the columns m, n and k",
            shown_length(scanner.word), scanner.word);
    TRY(take_shape(&scanner));
  }
  return 0;
}

/* ---- Block sizes. ---- */

static status_t add_size(group_t* group, int size) {
  for (int i = 0; i < group->count; i++)
    if (group->sizes[i] == size) return 0;
  REQUIRE(group->count < MOST_SIZES, "more than %d block sizes make more than the limit of %d shapes",
          MOST_SIZES, DBCSR_ACC_MAX_NAMED_SHAPES);
  group->sizes[group->count++] = size;
  return 0;
}

/* Empties the group. */
static status_t add_triples(const scanner_t* scanner, group_t* group) {
  const int count = group->count, *sizes = group->sizes;
  group->count = 0;
  for (int i = 0; i < count * count * count; i++) {
    const shape_t shape = {scanner->type, sizes[i / count / count], sizes[i / count % count],
                           sizes[i % count], DEFAULT_MAX_KERNEL_DIM};
    TRY(shape_list_add(scanner->list, (named_t){.shape = shape}));
  }
  return 0;
}

static status_t unknown_word(const scanner_t* scanner) {
  return fail(DBCSR_ACC_ERROR_ARGUMENT,
              "'%.*s' is not a block size, a shape such as 5x13x5, a file or a folder",
              (int)strcspn(scanner->word, " \t\r\n"), scanner->word);
}

static bool joins_sizes(const char* text) {
  return *text == ',' && is_digit(text[1]) && !begins_shape(text + 1);
}

/* One size, which joins `spaced`, or several with only commas between them, which are a group of their own.
 */
static status_t take_sizes(scanner_t* scanner, group_t* spaced, int* count) {
  group_t joined = {0};
  for (*count = 1;; ++*count) {
    int size = 0;
    TRY(take_number(scanner, "a block size", DBCSR_ACC_MAX_DIM, &size));
    TRY(add_size(&joined, size));
    if (!joins_sizes(scanner->next)) break;
    scanner->next++;
  }
  if (!strchr(BLANKS ",", *scanner->next)) return unknown_word(scanner);
  return *count == 1 ? add_size(spaced, joined.sizes[0]) : add_triples(scanner, &joined);
}

/* In "7 11,17" the comma may join two sizes or end a group. A word such as "4,5,13" shows that commas join.
 */
typedef struct {
  const char* previous_word;
  int previous_count;
  const char *start, *end; /* of a pair and the single size beside it */
  bool commas_join;
} doubt_t;

static void weigh_word(doubt_t* doubt, const scanner_t* scanner, int count) {
  if (count * doubt->previous_count == 2 && !doubt->start) {
    doubt->start = doubt->previous_word;
    doubt->end = scanner->next;
  }
  doubt->commas_join |= count > 2;
  doubt->previous_count = count;
  doubt->previous_word = scanner->word;
}

/* A comma with a blank beside it ends a group, as in DBCSR's tools. */
status_t shape_words_read(const char* words, type_t type, shape_list_t* list) {
  scanner_t scanner = {.next = words, .type = type, .list = list};
  group_t spaced = {0};
  doubt_t doubt = {0};
  while (*(scanner.word = scanner.next = after(scanner.next, BLANKS))) {
    int count = 0;
    if (*scanner.word == ',') {
      scanner.next++;
      TRY(add_triples(&scanner, &spaced));
    } else if (begins_shape(scanner.word)) {
      TRY(take_shape(&scanner));
      scanner.next = after(scanner.next, BLANKS ";:|/");
    } else {
      TRY(is_digit(*scanner.word) ? take_sizes(&scanner, &spaced, &count) : unknown_word(&scanner));
    }
    weigh_word(&doubt, &scanner, count);
  }
  REQUIRE(!doubt.start || doubt.commas_join,
          "'%.*s' is ambiguous, since the comma may join two sizes or end a group: put blanks between the "
          "sizes of a group, and a comma and a blank after it, as in '4 5, 13'",
          min_int((int)(doubt.end - doubt.start), MOST_SHOWN), doubt.start);
  return add_triples(&scanner, &spaced);
}
