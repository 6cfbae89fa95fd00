#include "formats/table_file.h"

#include "util/numbers.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

enum { VERSION = 1, MOST_COMPLAINTS = 10 };

/* The columns that a table must have, and those that only inform. Parameters are numbered after them. */
enum {
  DEVICE,
  ARCH,
  BACKEND,
  TYPE,
  M,
  N,
  K,
  NREQUIRED,
  NFIXED = NREQUIRED + 3,
  NCOLUMNS = NFIXED + TABLE_PARAMS
};
static const char* const fixed_columns[NFIXED] = {"device", "arch", "backend", "type",   "m",
                                                  "n",      "k",    "entries", "gflops", "heuristic_gflops"};

const char* const table_param_names[TABLE_PARAMS] = {"steps", "tile_m",  "tile_n", "area",   "depth",
                                                     "batch", "ahead",   "teams",  "groups", "spread",
                                                     "clamp", "evict_b", "update"};

typedef struct {
  text_t* text;
  table_visitor_t visit;
  void* context;
  bool hopeless; /* no later line could be understood */
  char separator;
  int places[NCOLUMNS]; /* among the cells, or -1 */
  int nnames;           /* 0 before the header */
  const char* names[TEXT_MAX_FIELDS];
  char header[TEXT_MAX_LINE + 1];
} reader_t;

static int column_index(const char* name) {
  for (int i = 0; i < NFIXED; i++)
    if (!strcasecmp(name, fixed_columns[i])) return i;
  for (int i = 0; i < TABLE_PARAMS; i++)
    if (!strcasecmp(name, table_param_names[i])) return NFIXED + i;
  return -1;
}

static status_t give_up(reader_t* reader, status_t status) {
  reader->hopeless = true;
  return status;
}

static status_t check_signature(text_t* text) {
  if (strcasecmp(text->fields[1], "params") != 0)
    return text_fail(text, "this is a dbcsr_acc '%.40s' file, not a parameter table", text->fields[1]);
  for (int i = 2; i < text->nfields; i++) {
    int version = VERSION;
    if (!strncasecmp(text->fields[i], "version=", strlen("version=")))
      TRY(text_integer(text, text->fields[i] + strlen("version="), "version", 1, INT_MAX, &version));
    if (version != VERSION)
      return text_fail(text, "the table has format version %d, but this library reads only %d: update it",
                       version, VERSION);
  }
  return 0;
}

static status_t read_comment(reader_t* reader) {
  text_t words = {.name = reader->text->name, .line_number = reader->text->line_number};
  snprintf(words.buffer, sizeof words.buffer, "%s", strchr(reader->text->line, '#') + 1);
  words.line = words.buffer;
  text_split_words(&words); /* prose may have too many, and the first two tell */
  if (words.nfields < 2 || strcasecmp(words.fields[0], "dbcsr_acc") != 0)
    return reader->visit(reader->context, reader->text, NULL);
  return check_signature(&words) ? give_up(reader, DBCSR_ACC_ERROR_FILE) : 0;
}

static status_t read_header(reader_t* reader) {
  const text_t* text = reader->text;
  memcpy(reader->header, text->buffer, sizeof reader->header);
  reader->nnames = text->nfields;
  for (int column = 0; column < NCOLUMNS; column++) reader->places[column] = -1;
  for (int i = 0; i < text->nfields; i++) {
    const char* name = reader->names[i] = reader->header + (text->fields[i] - text->buffer);
    if (!strcasecmp(name, "typeid"))
      return text_fail(text, "this is a parameter file of DBCSR's OpenCL kernels: run acc_tune instead");
    for (int before = 0; *name && before < i; before++)
      if (!strcasecmp(name, reader->names[before]))
        return text_fail(text, "two columns are named '%.40s'", name);
    if (column_index(name) >= 0) reader->places[column_index(name)] = i;
  }
  for (int column = 0; column < NREQUIRED; column++)
    if (reader->places[column] < 0) return text_fail(text, "no column is named '%s'", fixed_columns[column]);
  for (int i = 0; i < text->nfields; i++)
    if (*reader->names[i] && column_index(reader->names[i]) < 0)
      say("%s:%ld: the column '%.40s' is unknown and has no effect", text->name, text->line_number,
          reader->names[i]);
  return 0;
}

static const char* cell(const reader_t* reader, int column) {
  const int place = reader->places[column];
  return place >= 0 && place < reader->text->nfields ? reader->text->fields[place] : "";
}

static status_t check_backend(const text_t* text, const char* name) {
  if (!strcasecmp(name, "cuda") || !strcasecmp(name, "hip") || !strcasecmp(name, "opencl")) return 0;
  return text_fail(text, "backend is '%.40s': use cuda, hip or opencl", name);
}

/* Whether the values are legal depends on the device, so that is left to the row's user. */
static status_t read_row(const reader_t* reader) {
  const text_t* text = reader->text;
  if (text->nfields > reader->nnames)
    return text_fail(text, "the row has %d cells, but there are %d columns", text->nfields, reader->nnames);
  table_row_t row = {cell(reader, DEVICE), cell(reader, ARCH), cell(reader, BACKEND),
                     .columns = reader->names};
  if (!*row.device && !*row.arch) return text_fail(text, "the row has neither a device nor an arch");
  TRY(check_backend(text, row.backend));
  if (type_parse(cell(reader, TYPE), &row.shape.type)) return text_fail(text, "%s", failure_cause());
  int* const sizes[] = {&row.shape.m, &row.shape.n, &row.shape.k};
  for (int i = 0; i < COUNT_OF(sizes); i++)
    TRY(text_integer(text, cell(reader, M + i), fixed_columns[M + i], 1, DBCSR_ACC_MAX_DIM, sizes[i]));
  for (int i = 0; i < TABLE_PARAMS; i++) {
    const char* value = cell(reader, NFIXED + i);
    row.params.given[i] = *value;
    if (*value) TRY(text_integer(text, value, table_param_names[i], INT_MIN, INT_MAX, &row.params.values[i]));
  }
  return reader->visit(reader->context, text, &row);
}

/* Asked of every line, since files get joined, and not always with the same separator. */
static bool is_header(const text_t* text) {
  text_t words = {.name = text->name};
  snprintf(words.buffer, sizeof words.buffer, "%s", text->line);
  words.line = words.buffer;
  text_split_words(&words);
  int nknown = 0, nnumbers = 0;
  for (int i = 0; i < words.nfields; i++) {
    nknown += column_index(words.fields[i]) >= 0;
    nnumbers += !words.fields[i][strspn(words.fields[i], "0123456789")];
  }
  return nknown >= 4 && nnumbers < 3; /* a row has m, n and k */
}

static status_t read_line(reader_t* reader) {
  text_t* text = reader->text;
  if (text_is_comment(text)) return read_comment(reader);
  if (!reader->nnames && strchr("[{", text->line[strspn(text->line, " \t")]))
    return give_up(reader,
                   text_fail(text, "this is JSON, such as the parameter files of DBCSR's own kernels: "
                                   "run acc_tune instead"));
  if (is_header(text)) {
    reader->separator = text_separator(text);
    const bool bad = text_split_cells(text, reader->separator) || read_header(reader);
    return bad ? give_up(reader, DBCSR_ACC_ERROR_FILE) : 0;
  }
  if (!reader->nnames)
    return text_fail(text, "expected the names of the columns, found '%.40s'; a title must begin with #",
                     text->line);
  TRY(text_split_cells(text, reader->separator));
  return read_row(reader);
}

status_t table_file_read(text_t* text, table_visitor_t visit, void* context) {
  reader_t reader = {text, visit, context, .hopeless = false};
  int ncomplaints = 0;
  while (!reader.hopeless) {
    status_t status = text_next(text);
    if (status)
      reader.hopeless = true;
    else if (!text->line)
      break;
    else
      status = read_line(&reader);
    if (status && ++ncomplaints <= MOST_COMPLAINTS)
      say("%s (the %s is ignored)", failure_cause(), reader.hopeless ? "rest of the file" : "line");
  }
  if (ncomplaints > MOST_COMPLAINTS)
    say("%s has %d more bad lines", text->name, ncomplaints - MOST_COMPLAINTS);
  return ncomplaints ? fail(DBCSR_ACC_ERROR_FILE, "%s cannot be read whole", text->name) : 0;
}
