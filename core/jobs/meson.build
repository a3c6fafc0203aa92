core_sources += files(
  'batch.c',
  'bench.c',
  'clashes.c',
  'processor.c',
  'rehearsal.c',
  'thumbnails.c',
)
