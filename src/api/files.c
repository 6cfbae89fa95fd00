/* Reading the files that users keep. */
#include "formats/shape_files.h"
#include "formats/stack_file.h"
#include "formats/table_file.h"

#include <stdlib.h>

static status_t stack_read(const char* path, c_dbcsr_acc_stack_t* stack) {
  REQUIRE_POINTER(path);
  REQUIRE_POINTER(stack);
  return stack_file_read(path, stack);
}

int c_dbcsr_acc_stack_read(const char* path, c_dbcsr_acc_stack_t* stack) {
  return REPORT(stack_read(path, stack));
}

void c_dbcsr_acc_stack_free(c_dbcsr_acc_stack_t* stack) {
  if (!stack) return;
  free(stack->entries);
  *stack = (c_dbcsr_acc_stack_t){0};
}

static status_t read_shapes(const char* const* words, int nwords, type_t type, c_dbcsr_acc_shapes_t* shapes) {
  REQUIRE_POINTER(shapes);
  *shapes = (c_dbcsr_acc_shapes_t){0};
  REQUIRE(words || nwords <= 0, "words is NULL");
  for (int i = 0; i < nwords; i++) REQUIRE(words[i], "word %d is NULL", i);
  TRY(type_check(type));
  return shapes_read(words, nwords, type, shapes);
}

int c_dbcsr_acc_shapes_read(const char* const* words, int nwords, libsmm_acc_data_t type,
                            c_dbcsr_acc_shapes_t* shapes) {
  return REPORT(read_shapes(words, nwords, type, shapes));
}

static status_t read_runs(const char* path, type_t type, c_dbcsr_acc_shapes_t* shapes) {
  REQUIRE_POINTER(shapes);
  *shapes = (c_dbcsr_acc_shapes_t){0};
  REQUIRE_POINTER(path);
  TRY(type_check(type));
  return runs_read(path, type, shapes);
}

int c_dbcsr_acc_runs_read(const char* path, libsmm_acc_data_t type, c_dbcsr_acc_shapes_t* shapes) {
  return REPORT(read_runs(path, type, shapes));
}

void c_dbcsr_acc_shapes_free(c_dbcsr_acc_shapes_t* shapes) {
  if (shapes) shapes_free(shapes);
}

typedef struct {
  c_dbcsr_acc_row_visitor_t visit;
  void* context;
} row_reader_t;

static status_t pass_on(void* context, const text_t* text, const table_row_t* row) {
  const row_reader_t* reader = context;
  if (row)
    reader->visit(reader->context, text->nfields, row->columns, (const char* const*)text->fields);
  else
    reader->visit(reader->context, 1, NULL, (const char* const*)&text->line);
  return 0;
}

static status_t table_read(const char* path, c_dbcsr_acc_row_visitor_t visit, void* context) {
  REQUIRE_POINTER(path);
  REQUIRE_POINTER(visit);
  text_t text;
  TRY(text_open(&text, path));
  const status_t status = table_file_read(&text, pass_on, &(row_reader_t){visit, context});
  text_close(&text);
  return status;
}

int c_dbcsr_acc_table_read(const char* path, c_dbcsr_acc_row_visitor_t visit, void* context) {
  return REPORT(table_read(path, visit, context));
}
