sources += files(
  'address_map.c',
  'confine.c',
  'early.c',
  'files.c',
  'imports.c',
  'library.c',
  'pages.c',
  'registry.c',
  'shelter.c',
  'status.c',
  'thread.c',
  'worker.c',
)
