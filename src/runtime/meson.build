sources += files(
  'device.c',
  'memory.c',
  'staging.c',
  'stream.c',
)
