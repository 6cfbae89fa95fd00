sources += files(
  'stack_file.c',
  'table_file.c',
  'text.c',
)
