window_sources += files(
  'histogram-graph.c',
  'histogram-panel.c',
)
window_data += [
  'histogram/histogram-panel.ui',
  'histogram/style.css',
]
