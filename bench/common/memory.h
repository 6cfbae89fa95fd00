/* Host memory. A program that cannot get it ends. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Zeroed. */
void* allocate(size_t count, size_t size);
void* resize(void* memory, size_t count, size_t size);
void* duplicate(const void* memory, size_t count, size_t size);
/* A new string. */
__attribute__((format(printf, 1, 2))) char* format_text(const char* format, ...);
