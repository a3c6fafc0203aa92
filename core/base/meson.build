core_sources += files(
  'clock.c',
  'cpu.c',
  'error.c',
  'file.c',
  'json.c',
  'memory.c',
  'parallel.c',
  'param.c',
  'path.c',
  'text.c',
)
