sources += files(
  'reference.c',
  'settings.c',
  'types.c',
  'batch.c',
)
