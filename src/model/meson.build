sources += files(
  'launcher.c',
  'reference.c',
  'settings.c',
  'types.c',
  'vendors.c',
  'batch.c',
)
