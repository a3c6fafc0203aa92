core_sources += files(
  'cache.c',
  'graph.c',
  'overviews.c',
  'pace.c',
  'pipeline.c',
  'render.c',
  'view.c',
)
