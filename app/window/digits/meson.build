window_sources += files(
  'digit-canvas.c',
  'digits-page.c',
  'pixel-grid.c',
  'score-bars.c',
)
window_data += [
  'digits/digits-page.ui',
  'digits/style.css',
]
