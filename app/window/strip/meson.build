window_sources += files(
)
window_data += [
  'strip/style.css',
]
