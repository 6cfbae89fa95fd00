/* Shapes and block sizes as users type them. */
#pragma once

#include "formats/shape_list.h"

/* A command's words, joined by blanks: shapes, and groups of block sizes, which stand for all their triples.
 */
status_t shape_words_read(const char* words, type_t type, shape_list_t* list);
/* A line of a file, which may hold only shapes. */
status_t shape_line_read(const char* line, type_t type, shape_list_t* list);
