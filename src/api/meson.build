sources += files(
  'batch.c',
  'dbcsr.c',
  'files.c',
  'info.c',
  'lifecycle.c',
  'memory.c',
  'preload.c',
  'prepare.c',
  'profiling.c',
  'streams.c',
  'tools.c',
  'tuning.c',
)
