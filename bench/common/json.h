/* Writes JSON to stdout. A NULL key is for an element of an array, which gets a line of its own, and for the
 * outermost object. */
#pragma once

#include <stdbool.h>

void json_open(const char* key, char bracket);
void json_close(char bracket);
/* A value that is not finite becomes null. */
void json_number(const char* key, double value);
void json_flag(const char* key, bool value);
/* NULL becomes null. */
void json_string(const char* key, const char* text);
