#include "common/json.h"

#include "common/types.h"

#include <stdio.h>

static int depth;
static bool is_first = true;

static void begin_value(const char* key) {
  if (!is_first) printf(key ? ", " : ",");
  if (key)
    printf("\"%s\": ", key);
  else if (depth > 0)
    printf("\n  ");
  is_first = false;
}

void json_open(const char* key, char bracket) {
  begin_value(key);
  putchar(bracket);
  depth++;
  is_first = true;
}

void json_close(char bracket) {
  if (bracket == ']') putchar('\n');
  putchar(bracket);
  depth--;
  is_first = depth == 0;
  if (depth == 0) putchar('\n');
}

void json_number(const char* key, double value) {
  begin_value(key);
  if (double_is_finite(&value))
    printf("%.15g", value);
  else
    printf("null");
}

void json_flag(const char* key, bool value) {
  begin_value(key);
  printf(value ? "true" : "false");
}

void json_string(const char* key, const char* text) {
  begin_value(key);
  if (!text) {
    printf("null");
    return;
  }
  putchar('"');
  for (const unsigned char* letter = (const unsigned char*)text; *letter; letter++) {
    const bool is_special = *letter < ' ' || *letter == '"' || *letter == '\\';
    printf(is_special ? "\\u%04x" : "%c", *letter);
  }
  putchar('"');
}
