sources += files(
  'address_map.c',
  'files.c',
  'library.c',
  'registry.c',
  'status.c',
  'worker.c',
)
