#include "arguments/recorded.h"

#include "common/companion.h"
#include "common/memory.h"
#include "common/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void name_after_file(case_t* stack, const char* path) {
  const char* name = strcmp(path, "-") == 0 ? "stdin" : basename(path);
  const char* extension = strrchr(name, '.');
  const bool is_txt = extension && strcmp(extension, ".txt") == 0;
  const size_t length = is_txt ? (size_t)(extension - name) : strlen(name);
  snprintf(stack->name, sizeof stack->name, "%.*s", (int)length, name);
}

static case_t* add_recorded(options_t* options, const char* path) {
  c_dbcsr_acc_stack_t file;
  require_success(c_dbcsr_acc_stack_read(path, &file));
  if (file.size == 0) refuse("%s: the stack has no entries to time", path);
  case_t stack = {.shape = file.shape,
                  .mixed = !file.def_mnk,
                  .size = file.size,
                  .elements = {file.a_elements, file.b_elements, file.c_elements},
                  .entries = duplicate(file.entries, file.size, sizeof(entry_t))};
  c_dbcsr_acc_stack_free(&file);
  name_after_file(&stack, path);
  if (options->type) stack.shape.type = options->type;
  const c_dbcsr_acc_shape_t* shape = &stack.shape;
  if (!stack.mixed && shape->m <= MAX_KERNEL_DIM && shape->n <= MAX_KERNEL_DIM && shape->k <= MAX_KERNEL_DIM)
    stack.set = SET_HEADLINE;
  return cases_add(&options->cases, stack);
}

case_t* add_stack_file(options_t* options, const char* path) {
  case_t* stack = add_recorded(options, path);
  /* Overlapping blocks are refused now, not after other stacks have run. */
  job_t job = job_create(stack);
  job_destroy(&job);
  return stack;
}

/* By block of C, and within it in the order of making, which `unused` holds meanwhile. */
static int by_c(const void* left, const void* right) {
  const entry_t *a = left, *b = right;
  return a->c != b->c ? a->c - b->c : a->unused - b->unused;
}

static void sort_case(case_t* stack) {
  for (int i = 0; i < stack->size; i++) stack->entries[i].unused = i;
  qsort(stack->entries, stack->size, sizeof(entry_t), by_c);
  for (int i = 0; i < stack->size; i++) stack->entries[i].unused = 0;
  const char* without_un = stack->name + strlen("un");
  memmove(stack->name, without_un, strlen(without_un) + 1);
}

/* The stacks that come with the program. Those of the suite, SET_NONE here, lie in no subfolder. */
static void add_shipped(options_t* options, set_t set) {
  static const struct {
    set_t set;
    const char* path;
  } files[] = {SHIPPED_STACKS};
  const set_t source = set == SET_SORTED ? SET_UNSORTED : set;
  char* folder = companion_path(INSTALLED_STACKS, "stacks");
  for (int i = 0; i < COUNT_OF(files); i++) {
    if (files[i].set != source) continue;
    char* path = format_text("%s/%s", folder, files[i].path);
    case_t* stack = add_recorded(options, path);
    if (set != SET_NONE) stack->set = set;
    if (set == SET_SORTED) sort_case(stack);
    free(path);
  }
  free(folder);
}

void add_suite(options_t* options) { add_shipped(options, SET_NONE); }

static void add_set(options_t* options, const char* name) {
  bool found = false;
  for (set_t set = SET_CP2K; set < NSETS; set++) {
    if (strcasecmp(name, set_name(set)) != 0 && strcasecmp(name, "all") != 0) continue;
    add_shipped(options, set);
    found = true;
  }
  if (!found) refuse("unknown set '%.40s': use cp2k, unsorted, sorted, dbm or all", name);
}

void add_sets(options_t* options, const char* names) {
  char* copy = format_text("%s", names);
  char* rest = copy;
  while (rest) add_set(options, strsep(&rest, ","));
  free(copy);
}
