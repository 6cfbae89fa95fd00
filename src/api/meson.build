sources += files(
  'files.c',
  'info.c',
  'lifecycle.c',
  'memory.c',
  'prepare.c',
  'profiling.c',
  'smm.c',
  'streams.c',
  'tools.c',
  'tuning.c',
)
