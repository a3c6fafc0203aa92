core_sources += files(
  'cicp.c',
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
