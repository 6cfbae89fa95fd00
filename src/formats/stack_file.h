/* Stacks as text files. The format is in docs/benchmark.md. */
#pragma once

#include "model/batch.h"

/* Leaves `stack` empty if it fails. The caller frees stack->entries. */
status_t stack_file_read(const char* path, c_dbcsr_acc_stack_t* stack);

/* Gives the file's text for a stack whose entries or dev_stack lie in host memory; the caller frees it.
 * `notes` are further key=value words for the first line, or "". */
status_t stack_file_format(const multiply_t* work, const char* notes, char** text, size_t* size);
