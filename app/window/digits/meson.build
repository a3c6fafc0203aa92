window_sources += files(
  'canvas-paint.c',
  'digit-canvas.c',
  'digits-page.c',
  'findings.c',
  'heat-colours.c',
  'number-view.c',
  'pixel-grid.c',
  'score-bars.c',
)
window_data += [
  'digits/digits-page.ui',
  'digits/style.css',
]
