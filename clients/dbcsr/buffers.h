/* Memory for the values of panels. A few buffers are used over and over, since touching new pages takes
 * longer than filling them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Like attempt_raw_allocation. */
void* attempt_buffer(size_t bytes);
/* Takes back such a buffer, or frees other memory. Accepts NULL. */
void buffer_release(void* memory);
/* None may be in use. Small ones are kept for the next call, unless this one has failed. */
void buffers_end_call(bool has_succeeded);

void ask_for_huge_pages(char* memory, size_t bytes);
