#include "formats/table_file.h"

#include "model/backend_list.h"
#include "util/numbers.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

enum { NEWEST_VERSION = 3, MOST_COMPLAINTS = 10 };

/* The columns that a table must have, and those that it may. Parameters and costs come after them. */
enum { DEVICE, ARCH, BACKEND, TYPE, M, N, K, NREQUIRED };
enum {
  KERNEL = NREQUIRED,
  STACK,
  ENTRIES,
  GFLOPS,
  HEURISTIC_GFLOPS,
  NFIXED,
  FIRST_COST = NFIXED + TABLE_PARAMS,
  NCOLUMNS = FIRST_COST + TABLE_COSTS
};
static const char* const fixed_columns[NFIXED] = {"device", "arch",    "backend", "type",
                                                  "m",      "n",       "k",       "kernel",
                                                  "stack",  "entries", "gflops",  "heuristic_gflops"};

const char* const table_kernel_names[TABLE_KERNELS + 1] = {"shaped", "large", "mixed", "sparse"};
const char* const table_stack_names[TABLE_STACKS + 1] = {"long", "short", "short_runs", "large_blocks"};
const char* const table_param_names[TABLE_PARAMS] = {"steps", "tile_m",  "tile_n", "area",   "depth",
                                                     "batch", "ahead",   "teams",  "groups", "spread",
                                                     "clamp", "evict_b", "update", "rotate"};
const table_cost_t table_costs[TABLE_COSTS] = {
    {"entry", DBCSR_ACC_MAX_COST},      {"stack_flop", DBCSR_ACC_MAX_FLOP_COST},
    {"test", DBCSR_ACC_MAX_COST},       {"dense_flop", DBCSR_ACC_MAX_FLOP_COST},
    {"dense_pair", DBCSR_ACC_MAX_COST}, {"direct_flop", DBCSR_ACC_MAX_FLOP_COST}};

typedef struct {
  text_t* text;
  table_visitor_t visit;
  void* context;
  bool must_stop; /* no later line could be understood */
  char separator;
  int places[NCOLUMNS]; /* among the cells, or -1 */
  int nnames;           /* 0 before the header */
  const char* names[TEXT_MAX_FIELDS];
  char header[TEXT_MAX_LINE + 1];
} reader_t;

int table_name_index(const char* const* names, int count, const char* name) {
  for (int i = 0; i < count; i++)
    if (!strcasecmp(name, names[i])) return i;
  return -1;
}

static int column_index(const char* name) {
  for (int i = 0; i < TABLE_COSTS; i++)
    if (!strcasecmp(name, table_costs[i].name)) return FIRST_COST + i;
  const int param = table_name_index(table_param_names, TABLE_PARAMS, name);
  return param >= 0 ? NFIXED + param : table_name_index(fixed_columns, NFIXED, name);
}

static status_t give_up(reader_t* reader, status_t status) {
  reader->must_stop = true;
  return status;
}

static status_t check_signature(const text_t* words, const char* kind) {
  if (strcmp(kind, "params") != 0)
    return text_fail(words, "this is a dbcsr_acc '%s' file, not a parameter table", kind);
  for (int i = 2; i < words->nfields; i++) {
    if (strncasecmp(words->fields[i], "version=", strlen("version=")) != 0) continue;
    int version = 0;
    TRY(text_integer(words, words->fields[i] + strlen("version="), "version", 1, INT_MAX, &version));
    if (version > NEWEST_VERSION)
      return text_fail(words,
                       "the table has format version %d, but this library reads only up to %d: update it",
                       version, NEWEST_VERSION);
  }
  return 0;
}

static status_t read_comment(reader_t* reader) {
  text_t words;
  const char* kind = text_signature(reader->text, &words);
  if (kind && check_signature(&words, kind)) return give_up(reader, DBCSR_ACC_ERROR_FILE);
  /* A writer adds the bare signature itself. Anything more is the user's, and must be kept. */
  const bool is_bare =
      kind && words.nfields == 3 && !strncasecmp(words.fields[2], "version=", strlen("version="));
  return is_bare ? 0 : reader->visit(reader->context, reader->text, NULL);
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
  static const char* const names[] = {EACH_GPU_BACKEND(BACKEND_NAME) NULL};
  for (int i = 0; names[i]; i++)
    if (!strcasecmp(name, names[i])) return 0;
  return text_fail(text, "backend is '%.40s': use %s", name, list_choices(names).text);
}

static status_t read_choice(const reader_t* reader, int column, const char* const* names, int count,
                            int* index) {
  const char* name = cell(reader, column);
  *index = *name ? table_name_index(names, count, name) : 0;
  if (*index >= 0) return 0;
  return text_fail(reader->text, "%s is '%.40s': use %s", fixed_columns[column], name,
                   list_choices(names).text);
}

static status_t read_key(const reader_t* reader, table_key_t* key) {
  const text_t* text = reader->text;
  TRY(read_choice(reader, KERNEL, table_kernel_names, TABLE_KERNELS, &key->kernel));
  TRY(read_choice(reader, STACK, table_stack_names, TABLE_STACKS, &key->stack));
  if (key->kernel == TABLE_SPARSE) {
    if (*cell(reader, TYPE) || *cell(reader, M) || *cell(reader, N) || *cell(reader, K) || key->stack)
      return text_fail(text, "the sparse row serves all products: leave type, m, n, k and stack empty");
    return 0;
  }
  if (type_parse(cell(reader, TYPE), &key->shape.type)) return text_fail(text, "%s", failure_cause());
  int* const sizes[] = {&key->shape.m, &key->shape.n, &key->shape.k};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    const char* size = cell(reader, M + i);
    if (key->kernel == 0)
      TRY(text_integer(text, size, fixed_columns[M + i], 1, DBCSR_ACC_MAX_DIM, sizes[i]));
    else if (*size)
      return text_fail(text, "the %s kernel takes any shape: leave m, n and k empty",
                       table_kernel_names[key->kernel]);
  }
  return 0;
}

/* Only their ratios count, so a built-in one cannot stand in for one that is missing. */
static status_t read_costs(const reader_t* reader, c_dbcsr_acc_costs_t* costs) {
  int values[TABLE_COSTS];
  for (int i = 0; i < TABLE_COSTS; i++) {
    const char *name = table_costs[i].name, *value = cell(reader, FIRST_COST + i);
    if (!*value) return text_fail(reader->text, "the sparse row needs all costs, but lacks %s", name);
    TRY(text_integer(reader->text, value, name, 1, table_costs[i].most, &values[i]));
  }
  memcpy(costs, values, sizeof values);
  return 0;
}

/* Whether parameters are legal depends on the device, so that is left to the row's user. */
static status_t read_row(const reader_t* reader) {
  const text_t* text = reader->text;
  if (text->nfields > reader->nnames)
    return text_fail(text, "the row has %d cells, but there are %d columns", text->nfields, reader->nnames);
  table_row_t row = {cell(reader, DEVICE), cell(reader, ARCH), cell(reader, BACKEND),
                     .columns = reader->names};
  if (!*row.device && !*row.arch) return text_fail(text, "the row has neither a device nor an arch");
  TRY(check_backend(text, row.backend));
  TRY(read_key(reader, &row.key));
  if (row.key.kernel == TABLE_SPARSE) TRY(read_costs(reader, &row.costs));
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
  return nknown >= 4 && nnumbers < 3; /* a row has sizes or parameters */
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
  reader_t reader = {text, visit, context, .must_stop = false};
  int ncomplaints = 0;
  while (!reader.must_stop) {
    status_t status = text_next(text);
    if (status)
      reader.must_stop = true;
    else if (!text->line)
      break;
    else
      status = read_line(&reader);
    if (status && ++ncomplaints <= MOST_COMPLAINTS)
      say("%s (the %s is ignored)", failure_cause(), reader.must_stop ? "rest of the file" : "line");
  }
  if (ncomplaints > MOST_COMPLAINTS)
    say("%s has %d more bad lines", text->name, ncomplaints - MOST_COMPLAINTS);
  return ncomplaints ? fail(DBCSR_ACC_ERROR_FILE, "%s cannot be read whole", text->name) : 0;
}
