window_sources += files(
  'code-view.c',
  'consent.c',
  'editor-flow.c',
  'editor-pane.c',
  'filter-saver.c',
  'report-view.c',
)
window_data += [
  'editor/editor-pane.ui',
  'editor/style.css',
]
