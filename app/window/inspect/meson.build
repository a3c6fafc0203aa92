window_sources += files(
  'group-plot.c',
  'groups-page.c',
  'inspector.c',
  'kernels-page.c',
  'printed-page.c',
  'race-page.c',
  'study-page.c',
  'tensor-graph.c',
  'values-page.c',
  'wording.c',
)
window_data += [
  'inspect/inspector.ui',
  'inspect/race-page.ui',
  'inspect/style.css',
  'inspect/values-page.ui',
]
