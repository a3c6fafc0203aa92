core_sources += files(
  'backend.c',
  'cl-cache.c',
  'cl-devices.c',
  'cl-programs.c',
  'cl-setup.c',
  'cl.c',
  'cost.c',
  'describe.c',
  'device.c',
  'driver-pulse.c',
)
