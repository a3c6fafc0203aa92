core_sources += files(
  'filter.c',
  'job.c',
  'journal.c',
  'news.c',
)
