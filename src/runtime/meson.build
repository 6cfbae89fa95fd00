sources += files(
  'backends.c',
  'device.c',
  'execute.c',
  'foreign.c',
  'memory.c',
  'parallel.c',
  'stream.c',
  'workspace.c',
)
