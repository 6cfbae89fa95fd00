sources += files(
  'backends.c',
  'device.c',
  'execute.c',
  'memory.c',
  'stream.c',
  'workspace.c',
)
