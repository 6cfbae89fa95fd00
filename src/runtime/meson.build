sources += files(
  'backends.c',
  'device.c',
  'execute.c',
  'foreign.c',
  'memory.c',
  'stream.c',
  'workspace.c',
)
