sources += files(
  'run_statistics.c',
  'shape_files.c',
  'shape_list.c',
  'shape_words.c',
  'stack.c',
  'stack_file.c',
  'synthetic.c',
  'table_file.c',
  'text.c',
)
