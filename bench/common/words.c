#include "common/words.h"

#include "common/messages.h"
#include "common/types.h"

#include <stdlib.h>
#include <string.h>

int parse_integer(const char* text, const char* what, int least, int most) {
  char* end = NULL;
  const long long number = strtoll(text, &end, 10);
  if (end == text || end[strspn(end, " ")]) refuse("%s is '%.40s', not a whole number", what, text);
  if (number < least || number > most) refuse("%s is %.40s, outside %d to %d", what, text, least, most);
  return (int)number;
}

const char* variable(const char* name) {
  const char* value = getenv(name);
  return value && *value ? value : NULL;
}

int integer_variable(const char* name, int fallback, int least, int most) {
  const char* text = variable(name);
  return text ? parse_integer(text, name, least, most) : fallback;
}

double real_variable(const char* name, double fallback) {
  const char* text = variable(name);
  if (!text) return fallback;
  char* end = NULL;
  const double number = strtod(text, &end);
  if (*end || !double_is_finite(&number)) refuse("%s is '%.40s', not a number such as 0 or 1.5", name, text);
  return number;
}
