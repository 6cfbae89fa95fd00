#include "tuning/table.h"

#include "formats/table_file.h"
#include "model/settings.h"
#include "util/registry.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The name and the text of each, and then two NULLs. */
extern const char* const shipped_tables[][2];

typedef struct row {
  struct row* next; /* of the same key, as read */
  int source;       /* which file or folder of the search path; the lower wins */
  table_params_t params;
  c_dbcsr_acc_costs_t costs;
  const char *device, *arch, *backend;
  char place[]; /* file and line; the other strings follow */
} row_t;

typedef struct {
  table_key_t key;
  row_t *first, *last;
} rows_t;

static registry_t all_rows = {.key_size = sizeof(table_key_t), .record_size = sizeof(rows_t)};

static status_t keep_row(void* source, const text_t* text, const table_row_t* read) {
  if (!read) return 0;
  const size_t size = sizeof(row_t) + strlen(text->name) + sizeof ":9223372036854775807" +
                      strlen(read->device) + strlen(read->arch) + strlen(read->backend) + 3;
  rows_t* rows = registry_add(&all_rows, &(rows_t){.key = read->key});
  row_t* row = rows ? malloc(size) : NULL;
  if (!row) return fail_host_memory(size);
  *row = (row_t){.source = *(int*)source, .params = read->params, .costs = read->costs};
  char* end = row->place + sprintf(row->place, "%s:%ld", text->name, text->line_number);
  end = stpcpy((char*)(row->device = end + 1), read->device);
  end = stpcpy((char*)(row->arch = end + 1), read->arch);
  stpcpy((char*)(row->backend = end + 1), read->backend);
  *(rows->last ? &rows->last->next : &rows->first) = row;
  rows->last = row;
  return 0;
}

/* The host's standard input is not ours to read, so "-" names a file here. */
static void load_file(const char* path, int source) {
  text_t text;
  if (text_open(&text, strcmp(path, "-") == 0 ? "./-" : path))
    say("%s", failure_cause());
  else
    table_file_read(&text, keep_row, &source);
  text_close(&text);
}

static int is_table(const struct dirent* file) {
  const char* suffix = strrchr(file->d_name, '.');
  return *file->d_name != '.' && suffix && !strcasecmp(suffix, ".csv");
}

/* Unlike alphasort, this does not depend on the host's locale. */
static int by_name(const struct dirent** left, const struct dirent** right) {
  return strcmp((*left)->d_name, (*right)->d_name);
}

/* Gives the number of tables, or -1 and errno. */
static int load_folder(const char* folder, int source) {
  struct dirent** files = NULL;
  const int count = scandir(folder, &files, is_table, by_name);
  for (int i = 0; i < count; i++) {
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s/%s", folder, files[i]->d_name);
    load_file(path, source);
    free(files[i]);
  }
  free(files);
  return count;
}

static void load_named(const char* path, int source) {
  const int count = load_folder(path, source);
  if (count < 0 && errno == ENOTDIR)
    load_file(path, source);
  else if (count <= 0)
    say("DBCSR_ACC_PARAMS: %s: %s", path, count ? strerror(errno) : "the folder holds no .csv file");
}

static void load_shipped(const char* file, const char* content, int source) {
  char name[NAME_MAX + sizeof "shipped "];
  snprintf(name, sizeof name, "shipped %s", file);
  text_t text = {.file = fmemopen((char*)content, strlen(content), "r"), .name = name};
  if (text.file) table_file_read(&text, keep_row, &source);
  text_close(&text);
}

/* Some drivers pad a device's name with blanks. */
static bool spells(const char* text, const char* word) {
  text += strspn(text, " \t");
  return !strncasecmp(text, word, strlen(word)) && !text[strlen(word) + strspn(text + strlen(word), " \t")];
}

static void load_all(void) {
  int source = 0;
  for (const char* rest = settings()->params; rest && *(rest += strspn(rest, ":"));
       rest += strcspn(rest, ":")) {
    char item[PATH_MAX];
    snprintf(item, sizeof item, "%.*s", (int)strcspn(rest, ":"), rest);
    if (spells(item, "off")) return;
    load_named(item, source++);
  }
  const char* own = settings()->user_params;
  if (own && access(own, F_OK) == 0 && load_folder(own, source) < 0)
    say("cannot read %s: %s", own, strerror(errno));
  for (int i = 0; shipped_tables[i][0]; i++)
    load_shipped(shipped_tables[i][0], shipped_tables[i][1], source + 1);
}

static const row_t* first_row(table_key_t key) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_all);
  const rows_t* rows = registry_find(&all_rows, &key);
  return rows ? rows->first : NULL;
}

static bool is_own(const row_t* row, const hardware_t* hardware) {
  return spells(hardware->info.name, row->device);
}

static bool applies(const row_t* row, const hardware_t* hardware) {
  return !strcasecmp(row->backend, hardware->backend) &&
         (is_own(row, hardware) || (*row->arch && !strcasecmp(row->arch, hardware->info.arch)));
}

params_t table_params_for(const family_t* family, const table_params_t* cells) {
  params_t params = params_fallback(family);
  for (int column = 0; column < TABLE_PARAMS; column++) {
    const int index = param_index(family, table_param_names[column], strlen(table_param_names[column]));
    if (index >= 0 && cells->given[column]) params.values[index] = cells->values[column];
  }
  return params;
}

static bool is_legal(const row_t* row, recipe_t recipe, const hardware_t* hardware) {
  recipe.params = table_params_for(recipe.family, &row->params);
  if (!recipe_check(&recipe, hardware)) return true;
  say("%s: the row is illegal on %s and is ignored: %s", row->place, hardware->info.name, failure_cause());
  return false;
}

static void write_origin(plan_t* plan, const row_t* row, const hardware_t* hardware) {
  enum { LONGEST_PLACE = 160 }; /* a longer path loses its start */
  const size_t length = strlen(row->place), cut = length > LONGEST_PLACE ? length - LONGEST_PLACE : 0;
  const int used = snprintf(plan->origin, sizeof plan->origin, "%s%s", cut ? "..." : "", row->place + cut);
  if (!is_own(row, hardware))
    snprintf(plan->origin + used, sizeof plan->origin - used, ", borrowed from %s",
             *row->device ? row->device : row->arch);
}

table_key_t table_key_for(const recipe_t* recipe, stack_kind_t kind) {
  _Static_assert(LONG_STACK == 0 && SHORT_STACK == 1 && SHORT_RUNS == 2 && LARGE_BLOCKS == 3,
                 "as in table_stack_names");
  const bool takes_any_shape = recipe->family->suffix;
  const dims_t dims = takes_any_shape ? (dims_t){0} : recipe->dims;
  return (table_key_t){.shape = {recipe->type, dims.m, dims.n, dims.k, 0},
                       .kernel =
                           table_name_index(table_kernel_names, TABLE_KERNELS, recipe->family->table_name),
                       .stack = (int)kind};
}

/* An earlier file or folder wins, and within one a row of this very device. */
static bool outranks(const row_t* row, const row_t* other, const hardware_t* hardware) {
  if (!other || row->source != other->source) return !other || row->source < other->source;
  return is_own(row, hardware) && !is_own(other, hardware);
}

/* Gives `best` unless a row for this kind of stack outranks it. */
static const row_t* best_row(const recipe_t* recipe, stack_kind_t kind, const hardware_t* hardware,
                             const row_t* best) {
  for (const row_t* row = first_row(table_key_for(recipe, kind)); row; row = row->next)
    if (applies(row, hardware) && outranks(row, best, hardware) && is_legal(row, *recipe, hardware))
      best = row;
  return best;
}

void table_apply(plan_t* plan, stack_kind_t kind, const hardware_t* hardware) {
  const row_t* best = best_row(&plan->recipe, kind, hardware, NULL);
  /* A stack with short runs is a long one too. */
  if (kind == SHORT_RUNS) best = best_row(&plan->recipe, LONG_STACK, hardware, best);
  if (!best) return;
  plan->recipe.params = table_params_for(plan->recipe.family, &best->params);
  plan->is_tuned = true;
  write_origin(plan, best, hardware);
}

const c_dbcsr_acc_costs_t* table_costs_for(const hardware_t* hardware, const char** place) {
  const row_t* best = NULL;
  for (const row_t* row = first_row((table_key_t){.kernel = TABLE_SPARSE}); row; row = row->next)
    if (applies(row, hardware) && outranks(row, best, hardware)) best = row;
  if (!best) return NULL;
  *place = best->place;
  return &best->costs;
}
