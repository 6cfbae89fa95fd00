/* Numbers in arguments and in the environment. A bad one is refused, under the name `what`. */
#pragma once

int parse_integer(const char* text, const char* what, int least, int most);
/* The value of an environment variable; NULL if it is unset or empty. */
const char* variable(const char* name);
int integer_variable(const char* name, int fallback, int least, int most);
double real_variable(const char* name, double fallback);
