#include "shapes/columns.h"

#include "common/memory.h"

#include <stdlib.h>
#include <strings.h>

enum { M, N, K, NDIMS, TYPE = NDIMS, KERNEL, NCOLUMNS };
static const char* const names[NCOLUMNS] = {"m", "n", "k", "type", "kernel"};

typedef struct {
  char separator;
  int ncells;
  int places[NCOLUMNS]; /* among the cells, or -1 */
  const char* repeated; /* a name that two columns have */
} header_t;

static bool read_header(const file_t* file, header_t* header) {
  if (!file->count) return false;
  char* line = format_text("%s", file->lines[0].text);
  cells_t cells = {0};
  *header = (header_t){.separator = cell_separator(line, ",;\t")};
  if (split_cells(line, header->separator, &cells)) header->ncells = cells.count;
  for (int column = 0; column < NCOLUMNS; column++) {
    header->places[column] = -1;
    for (int i = 0; i < header->ncells; i++) {
      if (strcasecmp(cells.items[i], names[column]) != 0) continue;
      if (header->places[column] >= 0) header->repeated = names[column];
      header->places[column] = i;
    }
  }
  free(line);
  return header->places[M] >= 0 && header->places[N] >= 0 && header->places[K] >= 0;
}

bool has_columns(const file_t* file) { return read_header(file, &(header_t){0}); }

static const char* cell(const header_t* header, const cells_t* cells, int column) {
  const int place = header->places[column];
  return place >= 0 && place < cells->count ? cells->items[place] : "";
}

static bool split_row(const header_t* header, char* line, cells_t* cells) {
  if (!split_cells(line, header->separator, cells)) return false;
  /* Between blanks, nothing shows which cell is missing. */
  if (cells->count > header->ncells || (header->separator == ' ' && cells->count < header->ncells))
    return shapes_fail("the row has %d cells, but there are %d columns", cells->count, header->ncells);
  return true;
}

static bool read_shape(const header_t* header, const cells_t* cells, c_dbcsr_acc_shape_t* shape) {
  int* const dims[NDIMS] = {&shape->m, &shape->n, &shape->k};
  for (int i = 0; i < NDIMS; i++) {
    const char* text = cell(header, cells, i);
    const long size = text[strspn(text, DIGITS)] ? 0 : strtol(text, NULL, 10);
    if (size < 1 || size > DBCSR_ACC_MAX_DIM)
      return shapes_fail("%s is '%.40s', not a whole number from 1 to %d", names[i], text, DBCSR_ACC_MAX_DIM);
    *dims[i] = (int)size;
  }
  if (header->places[TYPE] >= 0) shape->type = type_named(cell(header, cells, TYPE));
  return shape->type || shapes_fail(UNKNOWN_TYPE, cell(header, cells, TYPE));
}

/* Such a row of acc_tune's serves every shape, and so names none. */
static bool is_for_any_shape(const header_t* header, const cells_t* cells) {
  const char* kernel = cell(header, cells, KERNEL);
  return !*cell(header, cells, M) &&
         (!strcasecmp(kernel, "mixed") || !strcasecmp(kernel, "large") || !strcasecmp(kernel, "sparse"));
}

/* Sums over the rows so far. */
typedef struct {
  long nrows, m, n, k;
} totals_t;

/* A row with a type is a shape, whatever its sizes. */
static bool looks_like_totals(const header_t* header, const c_dbcsr_acc_shape_t* shape, totals_t above) {
  return header->places[TYPE] < 0 && above.nrows > 1 && shape->m == above.m && shape->n == above.n &&
         shape->k == above.k;
}

static bool is_labelled_total(const cells_t* cells) {
  static const char* const labels[] = {"total", "totals", "total:", "grand total", "subtotal", "sum"};
  for (int i = 0; i < cells->count; i++)
    for (int j = 0; j < COUNT_OF(labels); j++)
      if (!strcasecmp(cells->items[i], labels[j])) return true;
  return false;
}

bool read_columns(const file_t* file, type_t type, shape_list_t* list) {
  header_t header = {0};
  read_header(file, &header);
  if (header.repeated) return shapes_fail("%s: two columns are named %s", file->name, header.repeated);
  if (header.places[TYPE] < 0 && header.ncells > NDIMS)
    shapes_warn("%s: only the columns m, n and k are used, and the type is %s", file->name, type_name(type));
  totals_t above = {0};
  const line_t* last = file->lines + file->count - 1;
  for (const line_t* line = file->lines + 1; line <= last; line++) {
    cells_t cells;
    named_t item = named_shape(type, 0, 0, 0);
    if (!split_row(&header, line->text, &cells)) return file_blame(file, line);
    if (is_for_any_shape(&header, &cells)) {
      shapes_warn("%s:%ld: the row of the %s kernel names no shape, and is skipped", file->name, line->number,
                  cell(&header, &cells, KERNEL));
      continue;
    }
    if (is_labelled_total(&cells))
      return shapes_fail("%s:%ld: this is a row of totals: delete it", file->name, line->number);
    if (!read_shape(&header, &cells, &item.shape)) return file_blame(file, line);
    if (line == last && looks_like_totals(&header, &item.shape, above))
      return shapes_fail(
          "%s:%ld: the last row holds the totals of those above: delete it, or move it up if it "
          "is a shape",
          file->name, line->number);
    if (!shape_list_add(list, item)) return file_blame(file, line);
    above =
        (totals_t){above.nrows + 1, above.m + item.shape.m, above.n + item.shape.n, above.k + item.shape.k};
  }
  return true;
}
