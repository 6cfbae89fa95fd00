sources += files(
  'launcher.c',
  'reference.c',
  'settings.c',
  'types.c',
  'batch.c',
)
