window_sources += files(
  'comparison-view.c',
  'filter-times.c',
  'kernel-times.c',
  'status-panel.c',
  'timing-plot.c',
  'timing-row.c',
  'verdict.c',
)
window_data += [
  'timings/comparison-view.ui',
  'timings/kernel-times.ui',
  'timings/status-panel.ui',
  'timings/style.css',
  'timings/timing-row.ui',
]
