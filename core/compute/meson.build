core_sources += files(
  'backend.c',
  'cl-cache.c',
  'cl-devices.c',
  'cl-programs.c',
  'cl.c',
  'cost.c',
  'device.c',
)
