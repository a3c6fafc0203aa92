window_sources += files(
  'code-help.c',
  'code-place.c',
  'code-view.c',
  'completer.c',
  'consent.c',
  'editor-flow.c',
  'editor-pane.c',
  'filter-saver.c',
  'find-bar.c',
  'indenter.c',
  'report-view.c',
)
window_data += [
  'editor/editor-pane.ui',
  'editor/find-bar.ui',
  'editor/style.css',
]
