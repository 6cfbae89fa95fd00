/* Today a row has a total and three percentages. Up to CP2K 4 it had a count for the CPU, one for the GPU,
 * and a percentage without its sign:
 *
 *   flops    23 x    23 x    23         687272462200       0.0%      0.0%    100.0%
 *   flops  23 x   23 x   23                        0         687272462200     100.0 */
#include "formats/run_statistics.h"

#include "formats/stack_file.h"
#include "formats/text.h"
#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

/* What follows the label, or NULL. Launchers and mail programs put all sorts of things before it. */
static const char* after_label(const char* line, const char* label) {
  const char* found = strcasestr(line, label);
  return found ? found + strlen(label) : NULL;
}

static const char* next_word(const char* word) {
  word += strcspn(word, BLANKS);
  return word + strspn(word, BLANKS);
}

static bool is_count(const char* word) {
  const size_t digits = strspn(word, DIGITS);
  return digits > 0 && strchr(BLANKS, word[digits]);
}

static double row_total(const char* cells) {
  const char *first = cells + strspn(cells, BLANKS), *second = next_word(first);
  return text_amount(first) + (is_count(second) ? text_amount(second) : 0);
}

static double row_largest(const char* cells) {
  double largest = 0;
  for (const char* word = cells; *word; word = next_word(word)) largest = fmax(largest, text_amount(word));
  return largest;
}

/* Gives what follows "M x N x K", or NULL. */
static const char* read_dimensions(const char* text, long dims[3]) {
  for (int i = 0; i < 3; i++) {
    text += strspn(text, BLANKS);
    if (i > 0 && *text != 'x' && *text != 'X') return NULL;
    if (i > 0) text += 1 + strspn(text + 1, BLANKS);
    if (!strspn(text, DIGITS)) return NULL;
    char* end = NULL;
    dims[i] = strtol(text, &end, 10);
    text = end;
  }
  return text;
}

static status_t read_shape_row(run_statistics_t* statistics, const char* row, type_t type) {
  long dims[3];
  const char* cells = read_dimensions(row, dims);
  if (!cells) return 0;
  statistics->found = true;
  REQUIRE(strspn(cells + strspn(cells, BLANKS), DIGITS), "the flops of %ldx%ldx%ld are missing", dims[0],
          dims[1], dims[2]);
  for (int i = 0; i < 3; i++) {
    if (dims[i] == 0) return 0;
    REQUIRE(dims[i] <= DBCSR_ACC_MAX_DIM, "a block size must be from 1 to %d, not %ld", DBCSR_ACC_MAX_DIM,
            dims[i]);
  }
  const shape_t shape = {type, (int)dims[0], (int)dims[1], (int)dims[2], DEFAULT_MAX_KERNEL_DIM};
  return shape_list_add(&statistics->shapes, (named_t){.shape = shape, .flops = row_total(cells)});
}

status_t run_statistics_read(run_statistics_t* statistics, const char* line, type_t type) {
  const char* rest = NULL;
  if ((rest = after_label(line, "flops"))) return read_shape_row(statistics, rest, type);
  if (strstr(line, "DBCSR STATISTICS")) statistics->found = true;
  if ((rest = after_label(line, "matmuls total"))) statistics->products += row_total(rest);
  if ((rest = after_label(line, "number of processed stacks"))) statistics->stacks += row_total(rest);
  if ((rest = after_label(line, "average stack size"))) statistics->average_size = row_largest(rest);
  return 0;
}

static int by_falling_flops(const void* one, const void* other) {
  const named_t *first = one, *second = other;
  if (first->flops != second->flops) return first->flops > second->flops ? -1 : 1;
  return memcmp(&first->shape, &second->shape, sizeof first->shape);
}

status_t run_statistics_finish(run_statistics_t* statistics) {
  c_dbcsr_acc_shapes_t* shapes = &statistics->shapes.shapes;
  REQUIRE(shapes->count > 0, "its DBCSR STATISTICS list no shape: the run multiplied no uniform stacks");
  const bool counted = statistics->products > 0 && statistics->stacks > 0;
  const double average = counted ? statistics->products / statistics->stacks : statistics->average_size;
  const int size = average > 0 ? clamp_int(round(average), 1, DBCSR_ACC_MAX_STACK_SIZE) : 0;
  for (int i = 0; i < shapes->count; i++) shapes->items[i].size = size;
  qsort(shapes->items, shapes->count, sizeof *shapes->items, by_falling_flops);
  return 0;
}
