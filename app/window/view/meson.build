window_sources += files(
  'brush-layer.c',
  'crop-frame.c',
  'eyedropper.c',
  'image-layer.c',
  'image-paint.c',
  'image-view.c',
  'level-line.c',
  'picture-area.c',
  'picture-notice.c',
  'pixel-marker.c',
  'point-handles.c',
  'readout.c',
  'screen.c',
  'shape-handles.c',
)
window_data += [
  'view/image-view.ui',
  'view/picture-area.ui',
  'view/picture-notice.ui',
  'view/style.css',
]
