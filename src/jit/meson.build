sources += files(
  'build.c',
  'cache.c',
  'disk.c',
  'family.c',
  'lean.c',
  'source.c',
  'trial.c',
)
