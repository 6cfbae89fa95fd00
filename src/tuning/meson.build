sources += files(
  'plan.c',
  'table.c',
  'timer.c',
)

# The tables that are built in. An earlier one wins.
shipped_tables = files('../../tune/tables/hopper.csv')
sources += custom_target('shipped_tables',
  input: shipped_tables,
  output: 'shipped_tables.c',
  command: [python, embed, '@OUTPUT@', '--list', 'shipped_tables', '@INPUT@'],
)
