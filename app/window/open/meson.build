window_sources += files(
  'image-opener.c',
  'opener.c',
  'photo-list.c',
  'recent-list.c',
  'transfer.c',
)
window_data += [
  'open/style.css',
]
