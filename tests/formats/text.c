/* The line reader. */
#include "formats/text.h"

#include "harness.h"
#include "mutate.h"

/* Gives "line:field|field|" for each line, followed by the cause of a failure. Separator 0 splits words. */
static const char* fields_of(const char* content, char separator) {
  static char listing[2 * TEXT_MAX_LINE];
  char* end = listing;
  text_t text;
  CHECK_OK(text_open(&text, file_holding(content, strlen(content))));
  text.name = "f";
  status_t status = 0;
  while (!(status = text_next(&text)) && text.line) {
    if ((status = separator ? text_split_cells(&text, separator) : text_split_words(&text))) break;
    end += sprintf(end, "%ld:", text.line_number);
    for (int i = 0; i < text.nfields; i++) end += sprintf(end, "%s|", text.fields[i]);
  }
  text_close(&text);
  sprintf(end, "%s", status ? failure_cause() : "");
  return listing;
}

#define CHECK_FIELDS(content, separator, expected)                                                           \
  CHECK_THAT(!strcmp(fields_of(content, separator), expected), "got \"%s\"", fields_of(content, separator))

static void counts_lines_with_any_ending(void) {
  CHECK_FIELDS("a\nb\r\nc\rd", 0, "1:a|2:b|3:c|4:d|");
  CHECK_FIELDS("\xef\xbb\xbf\r\n ;;\r\n\"\",\"\"\r\r\nx\r", 0, "5:x|");
  CHECK_FIELDS("", 0, "");
}

static void no_break_spaces_are_blanks(void) {
  CHECK_FIELDS("AMD\302\240EPYC\302\240,1", ',', "1:AMD EPYC|1|");
}

static void splits_words(void) { CHECK_FIELDS(" 1,2;\"3\"\t4 ,  5;;", 0, "1:1|2|3|4|5|"); }

static void splits_cells(void) {
  CHECK_FIELDS("NVIDIA H200 ; 1,5;;x;;", ';', "1:NVIDIA H200|1,5||x|");
  CHECK_FIELDS(", \"a, \"\"b\"\"\" ,\"\",c", ',', "1:|a, \"b\"||c|");
  CHECK_FIELDS("\ta b\t\tc\t", '\t', "1:|a b||c|");
  CHECK_FIELDS("  \"NVIDIA H200\" \t 5   7 ", ' ', "1:NVIDIA H200|5|7|");
  CHECK_FIELDS("a,\"b", ',', "f:1: a quote is not closed");
  CHECK_FIELDS("\n\"a\"b,c", ',', "f:2: text follows the quotes around 'a'");
}

static void finds_the_separator(void) {
  const char* const lines[] = {"; a;b,c", "\t a\tb c", ", a, b", " \ta b;;", " a"};
  for (int i = 0; i < COUNT_OF(lines); i++)
    CHECK_EQ(text_separator(&(text_t){.line = (char*)lines[i] + 1}), *lines[i]);
}

static void bounds_lines_and_fields(void) {
  char line[TEXT_MAX_LINE + 2] = {0};
  memset(line, 'x', TEXT_MAX_LINE);
  CHECK_EQ(strlen(fields_of(line, 0)), TEXT_MAX_LINE + strlen("1:|"));
  line[TEXT_MAX_LINE] = 'x';
  CHECK_FIELDS(line, 0, "f:1: the line is longer than 4096 bytes");
  for (int i = 1; i < TEXT_MAX_LINE; i += 2) line[i] = ',';
  line[2 * TEXT_MAX_FIELDS + 1] = '\0';
  CHECK_FIELDS(line, 0, "f:1: more than 64 fields");
  CHECK_FIELDS(line, ',', "f:1: more than 64 fields");
}

static void parses_only_whole_numbers(void) {
  const text_t text = {.name = "f", .line_number = 7};
  int value = 0;
  CHECK_OK(text_integer(&text, "+012", "m", -5, 12, &value));
  CHECK_EQ(value, 12);
  CHECK_OK(text_integer(&text, "-5", "m", -5, 12, &value));
  const char* const bad[] = {
      "", "-", "1.0", "1e1", "0x1", " 1", "1 ", "13", "-6", "4294967297", "18446744073709551617"};
  for (int i = 0; i < COUNT_OF(bad); i++) {
    CHECK_EQ(text_integer(&text, bad[i], "m", -5, 12, &value), DBCSR_ACC_ERROR_FILE);
    CHECK_CONTAINS(failure_cause(), "f:7: m is ");
  }
  CHECK_EQ(value, -5);
}

TEST_MAIN(CASE(counts_lines_with_any_ending), CASE(no_break_spaces_are_blanks), CASE(splits_words),
          CASE(splits_cells), CASE(finds_the_separator), CASE(bounds_lines_and_fields),
          CASE(parses_only_whole_numbers))
