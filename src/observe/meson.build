sources += files(
  'observe.c',
  'ranges.c',
  'record.c',
  'snapshot.c',
  'statistics.c',
  'timeline.c',
  'trace.c',
  'verify.c',
)
