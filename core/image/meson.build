core_sources += files(
  'bmp.c',
  'codec.c',
  'exif.c',
  'image.c',
  'jpeg.c',
  'orientation.c',
  'pixels.c',
  'png-pixels.c',
  'png.c',
  'sample.c',
  'strips.c',
  'test-pattern.c',
)
