sources += files(
  'build.c',
  'cache.c',
  'check.c',
  'disk.c',
  'launch.c',
  'source.c',
  'timing.c',
)
