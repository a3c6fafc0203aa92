window_sources += files(
  'actions.c',
  'peek.c',
)
