window_sources += files(
  'edits-flow.c',
  'filmstrip.c',
  'giving.c',
  'slide-view.c',
)
window_data += [
  'strip/filmstrip.ui',
  'strip/slide-view.ui',
  'strip/style.css',
]
