window_sources += files(
  'help.c',
)
window_data += [
  'help/shortcuts.ui',
]
