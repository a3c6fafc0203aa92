core_sources += files(
  'batch.c',
  'bench-scraps.c',
  'bench.c',
  'clashes.c',
  'edit-store.c',
  'estimate.c',
  'export.c',
  'probe.c',
  'processor.c',
  'rehearsal.c',
  'result.c',
  'thumbnails.c',
)
