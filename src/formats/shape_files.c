#include "formats/shape_files.h"

#include "formats/run_statistics.h"
#include "formats/shape_words.h"
#include "formats/stack_file.h"
#include "formats/text.h"
#include "util/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define DIGITS "0123456789"
#define BLANKS " \t\""
#define CELL_SEPARATORS ",;:|/"

typedef struct {
  type_t type;
  bool takes_runs;
  shape_list_t list;
} request_t;

/* A file is read once, as a list and as a run's output at the same time, since it may be a pipe. */
typedef struct {
  const request_t* request;
  text_t text;
  shape_list_t listed;
  char fault[1024]; /* the first reason why it is no list */
  int nlines;       /* other than comments */
  char separator;   /* of a table whose columns are named m, n and k; else 0 */
  int places[3];    /* of those columns */
  run_statistics_t statistics;
} file_t;

/* ---- Lists. ---- */

/* Rewrites the line with one blank between its cells. It may grow by half, for the zeros. */
static status_t join_cells(const char* line, char* joined) {
  line += strspn(line, BLANKS);
  REQUIRE(!strchr(CELL_SEPARATORS, *line),
          "the first cell is empty: write 0 for the default, or delete the column");
  for (;;) {
    const size_t length = strcspn(line, BLANKS CELL_SEPARATORS);
    joined = length ? mempcpy(joined, line, length) : stpcpy(joined, "0");
    line += length;
    if (!line[strspn(line, BLANKS CELL_SEPARATORS)]) break;
    const size_t gap = strspn(line, BLANKS);
    REQUIRE(!memmem(line, gap, "\t\t", 2),
            "two tabs may or may not hold an empty cell: write 0 for the default");
    line += gap;
    if (strchr(CELL_SEPARATORS, *line)) line += 1 + strspn(line + 1, BLANKS);
    *joined++ = ' ';
  }
  *joined = '\0';
  return 0;
}

enum { MOST_RUN_BYTES = 1024 };

/* As in 3,"2,000",7 or 3;2 000;7, where one cell would pass for two. */
static bool groups_digits(const char* line) {
  enum { GROUP = 3 };
  const bool is_all_quoted = *line == '"' && strchr(line + 1, '"') == strrchr(line, '"');
  bool in_quotes = false;
  for (const char* letter = line; *letter; letter++) {
    in_quotes ^= *letter == '"' && !is_all_quoted;
    const bool within_cell = in_quotes ? strchr(", ", *letter) != NULL : *letter == ' ' && strchr(line, ';');
    if (within_cell && letter > line && strspn(letter - 1, DIGITS) && strspn(letter + 1, DIGITS) == GROUP)
      return true;
  }
  return false;
}

static status_t add_run(file_t* file, const char* line) {
  char arguments[2 * MOST_RUN_BYTES + 2];
  REQUIRE(strlen(line) <= MOST_RUN_BYTES, "the line is longer than %d bytes", MOST_RUN_BYTES);
  REQUIRE(!groups_digits(line), "a number has a thousands separator: write only its digits");
  TRY(join_cells(line, arguments));
  REQUIRE(strspn(arguments, DIGITS),
          "expected the arguments of a run, found '%.40s'; a title or comment must begin with #", arguments);
  return shape_list_add(&file->listed, (named_t){.arguments = arguments, .line = file->text.line_number});
}

static status_t add_shape_as_run(file_t* file, const named_t* item) {
  if (item->size || item->shape.type != file->request->type) return shape_list_add(&file->listed, *item);
  char arguments[64];
  snprintf(arguments, sizeof arguments, "%dx%dx%d", item->shape.m, item->shape.n, item->shape.k);
  return add_run(file, arguments);
}

static status_t read_runs(file_t* file, const char* line) {
  shape_list_t found = {0};
  const bool only_shapes = shape_line_read(line, file->request->type, &found) == 0;
  status_t status = only_shapes ? 0 : add_run(file, line);
  for (int i = 0; only_shapes && !status && i < found.shapes.count; i++)
    status = add_shape_as_run(file, &found.shapes.items[i]);
  shape_list_free(&found);
  return status;
}

static const char* const dim_names[] = {"m", "n", "k"};

static void look_for_columns(file_t* file) {
  text_t header = {.name = "", .line = header.buffer};
  snprintf(header.buffer, sizeof header.buffer, "%s", file->text.line);
  const char separator = text_separator(&header);
  if (text_split_cells(&header, separator)) return;
  for (int i = 0; i < COUNT_OF(dim_names); i++) {
    int place = 0;
    while (place < header.nfields && strcasecmp(header.fields[place], dim_names[i]) != 0) place++;
    if (place == header.nfields) return;
    file->places[i] = place;
  }
  file->separator = separator;
}

static status_t read_columns(file_t* file) {
  text_t* text = &file->text;
  TRY(text_split_cells(text, file->separator));
  shape_t shape = {.type = file->request->type, .max_kernel_dim = DEFAULT_MAX_KERNEL_DIM};
  int* const dims[] = {&shape.m, &shape.n, &shape.k};
  for (int i = 0; i < COUNT_OF(dims); i++) {
    const char* cell = file->places[i] < text->nfields ? text->fields[file->places[i]] : "";
    TRY(text_integer(text, cell, dim_names[i], 1, DBCSR_ACC_MAX_DIM, dims[i]));
  }
  return shape_list_add(&file->listed, (named_t){.shape = shape});
}

/* Such as #N/A or #REF!, which would pass for a comment. */
static bool is_spreadsheet_error(const char* cell) {
  const size_t length = strspn(cell + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  return strncmp(cell, "#N/A", strlen("#N/A")) == 0 ||
         (length >= 3 && cell[length + 1] && strchr("!?", cell[length + 1]));
}

static status_t read_list_line(file_t* file) {
  text_t* text = &file->text;
  char* comment = text->line + strcspn(text->line, "#");
  if (*comment && is_spreadsheet_error(comment))
    return text_fail(text, "'%.20s' is a spreadsheet's error", comment);
  if (text_is_comment(text)) return 0;
  if (file->separator) return read_columns(file);
  *comment = '\0';
  if (file->nlines == 1) look_for_columns(file);
  if (file->separator) return 0;
  const status_t status = file->request->takes_runs
                              ? read_runs(file, text->line)
                              : shape_line_read(text->line, file->request->type, &file->listed);
  return status ? text_fail(text, "%s", failure_cause()) : 0;
}

/* ---- Stack files. ---- */

static bool is_stack_header(const char* line) {
  enum { HEADER_NUMBERS = 5 };
  int count = 0;
  for (line += strspn(line, BLANKS ",;"); strspn(line, DIGITS); line += strspn(line, BLANKS ",;")) {
    line += strspn(line, DIGITS);
    count++;
  }
  return !*line && count == HEADER_NUMBERS;
}

static status_t add_stack_file(const char* path, shape_list_t* list) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
    return fail(DBCSR_ACC_ERROR_FILE, "%s holds a stack, which must be a file here, not a pipe", path);
  c_dbcsr_acc_stack_t stack;
  double flops = 0;
  TRY(stack_file_read_with_flops(path, &stack, &flops));
  free(stack.entries);
  return shape_list_add(list,
                        (named_t){stack.shape, !stack.def_mnk, stack.size, flops, .stack_file = (char*)path});
}

/* ---- Any file. ---- */

static status_t read_lines(file_t* file) {
  text_t* text = &file->text;
  TRY(text_allow_long_lines(text));
  bool declares_stack = false;
  for (;;) {
    TRY(text_next(text));
    if (!text->line) return 0;
    if (text_is_comment(text)) {
      text_t words;
      const char* kind = text_signature(text, &words);
      declares_stack |= kind && strcmp(kind, "stack") == 0;
    } else if (++file->nlines == 1 && (declares_stack || is_stack_header(text->line))) {
      /* Five numbers may also be the arguments of a run. */
      const status_t status = add_stack_file(text->name, &file->listed);
      if (!status || declares_stack || !file->request->takes_runs) return status;
    }
    if (!text_is_comment(text) && run_statistics_read(&file->statistics, text->line, file->request->type))
      return text_fail(text, "%s", failure_cause());
    if (!*file->fault && read_list_line(file))
      snprintf(file->fault, sizeof file->fault, "%s", failure_cause());
  }
}

static status_t add_findings(file_t* file, shape_list_t* list) {
  const char* name = file->text.name;
  const shape_list_t* found = &file->listed;
  if (file->statistics.found) {
    if (run_statistics_finish(&file->statistics))
      return fail(DBCSR_ACC_ERROR_FILE, "%s: %s", name, failure_cause());
    found = &file->statistics.shapes;
  } else if (*file->fault) {
    return fail(DBCSR_ACC_ERROR_FILE,
                "%s. Comments begin with #, and a run's output needs its DBCSR STATISTICS", file->fault);
  }
  if (!found->shapes.count)
    return fail(DBCSR_ACC_ERROR_FILE, "%s: the file lists no %s", name,
                file->request->takes_runs ? "runs" : "shapes");
  for (int i = 0; i < found->shapes.count; i++) TRY(shape_list_add(list, found->shapes.items[i]));
  return 0;
}

static status_t read_file(request_t* request, const char* path) {
  file_t file = {.request = request};
  TRY(text_open(&file.text, path));
  status_t status = read_lines(&file);
  if (!status) status = add_findings(&file, &request->list);
  text_close(&file.text);
  shape_list_free(&file.listed);
  shape_list_free(&file.statistics.shapes);
  return status;
}

/* ---- Folders. ---- */

static bool has_extension(const struct dirent* entry, const char* extension) {
  const char* dot = strrchr(entry->d_name, '.');
  return *entry->d_name != '.' && dot && strcasecmp(dot, extension) == 0;
}

static int is_stack_or_list(const struct dirent* entry) {
  return has_extension(entry, ".stack") || has_extension(entry, ".txt");
}

static int is_output(const struct dirent* entry) { return has_extension(entry, ".out"); }

static status_t read_member(request_t* request, const char* folder, const char* name) {
  char* path = NULL;
  if (asprintf(&path, "%s/%s", folder, name) < 0) return fail_host_memory(strlen(folder) + strlen(name));
  const status_t status = read_file(request, path);
  free(path);
  return status;
}

/* A recording says more than the output of the job that lies beside it. */
static status_t read_folder(request_t* request, const char* path) {
  struct dirent** entries = NULL;
  int count = scandir(path, &entries, is_stack_or_list, alphasort);
  if (count == 0) {
    free(entries);
    count = scandir(path, &entries, is_output, alphasort);
  }
  if (count < 0) return fail(DBCSR_ACC_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
  status_t status =
      count ? 0 : fail(DBCSR_ACC_ERROR_FILE, "the folder %s holds no .stack, .txt or .out file", path);
  for (int i = 0; i < count; i++) {
    if (!status) status = read_member(request, path, entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return status;
}

static status_t read_path(request_t* request, const char* path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode) ? read_folder(request, path)
                                                           : read_file(request, path);
}

/* ---- A command's words. ---- */

/* A file named 23 does not hide the block size. */
static bool is_path(const char* word) {
  struct stat about;
  if (!word[strspn(word, DIGITS ",xX")]) return false;
  return strcmp(word, "-") == 0 || stat(word, &about) == 0 || errno == EACCES;
}

/* The shell has split what was typed, or not if it was quoted, so it is joined again in `typed`. */
static status_t read_words(request_t* request, const char* const* words, int nwords, char* typed) {
  char* end = typed;
  for (int i = 0; i < nwords; i++)
    if (!is_path(words[i])) end = stpcpy(stpcpy(end, words[i]), " ");
  text_plain_blanks(typed);
  TRY(shape_words_read(typed, request->type, &request->list));
  for (int i = 0; i < nwords; i++)
    if (is_path(words[i])) TRY(read_path(request, words[i]));
  REQUIRE(request->list.shapes.count > 0, "the list of shapes is empty");
  return 0;
}

static status_t finish(request_t* request, status_t status, c_dbcsr_acc_shapes_t* shapes) {
  if (!status) {
    *shapes = request->list.shapes;
    request->list.shapes = (c_dbcsr_acc_shapes_t){0};
  }
  shape_list_free(&request->list);
  return status;
}

status_t shapes_read(const char* const* words, int nwords, type_t type, c_dbcsr_acc_shapes_t* shapes) {
  size_t bytes = 1;
  for (int i = 0; i < nwords; i++) bytes += strlen(words[i]) + 1;
  char* typed = calloc(bytes, 1);
  if (!typed) return fail_host_memory(bytes);
  request_t request = {.type = type};
  const status_t status = read_words(&request, words, nwords, typed);
  free(typed);
  return finish(&request, status, shapes);
}

status_t runs_read(const char* path, type_t type, c_dbcsr_acc_shapes_t* shapes) {
  request_t request = {.type = type, .takes_runs = true};
  return finish(&request, read_path(&request, path), shapes);
}
