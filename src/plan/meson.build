sources += files(
  'candidates.c',
  'heuristic.c',
  'pack.c',
  'plan.c',
  'recipe.c',
  'space.c',
  'table.c',
)
sources += custom_target('shipped_tables',
  input: '../../tune/tables/hopper.csv',
  output: 'shipped_tables.c',
  command: [python, embed, '@OUTPUT@', 'table_of_', '@INPUT@'],
)
