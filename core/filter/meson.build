core_sources += files(
  'filter.c',
  'job.c',
)
