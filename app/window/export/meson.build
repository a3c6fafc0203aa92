window_sources += files(
  'batch-dialog.c',
  'batch-flow.c',
  'export-dialog.c',
  'export-flow.c',
  'export-options.c',
  'show-folder.c',
  'size-row.c',
  'task-bar.c',
)
window_data += [
  'export/batch-dialog.ui',
  'export/export-dialog.ui',
  'export/export-options.ui',
  'export/size-row.ui',
  'export/style.css',
  'export/task-bar.ui',
]
