sources += files(
  'build.c',
  'cache.c',
  'disk.c',
  'family.c',
  'source.c',
  'trial.c',
)
