core_sources += files(
  'clock.c',
  'cpu.c',
  'error.c',
  'file.c',
  'interrupt.c',
  'json.c',
  'memory.c',
  'parallel.c',
  'param.c',
  'path.c',
  'stderr.c',
  'text.c',
)
