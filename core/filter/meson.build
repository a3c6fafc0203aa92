core_sources += files(
  'filter.c',
  'job.c',
  'news.c',
)
