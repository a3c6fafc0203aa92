core_sources += files(
  'image.c',
  'metadata.c',
  'orientation.c',
  'parts.c',
  'pixels.c',
  'profile.c',
  'rows.c',
  'sample.c',
  'test-pattern.c',
)
