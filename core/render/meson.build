core_sources += files(
  'bands.c',
  'cache.c',
  'frames.c',
  'graph.c',
  'pace.c',
  'pipeline.c',
  'render.c',
  'route.c',
  'run.c',
  'strip-plan.c',
  'view.c',
)
