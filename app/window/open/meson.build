window_sources += files(
  'opener.c',
  'recent-list.c',
  'transfer.c',
)
window_data += [
  'open/style.css',
]
