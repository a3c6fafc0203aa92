window_sources += files(
  'curve-editor.c',
  'dial.c',
  'number-field.c',
  'param-choices.c',
  'param-color.c',
  'param-controls.c',
  'param-file.c',
  'param-list.c',
  'param-numbers.c',
  'param-ratio.c',
  'param-row.c',
  'slider.c',
)
window_data += [
  'params/curve-editor.ui',
  'params/dial.ui',
  'params/param-row.ui',
  'params/style.css',
]
