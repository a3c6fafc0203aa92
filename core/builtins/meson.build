core_sources += files(
  'blend.c',
  'box-blur.c',
  'colour-table.c',
  'gaussian-blur.c',
  'gaussian-cpu.c',
  'gaussian-opencl.c',
  'gaussian.c',
  'grayscale.c',
  'orient.c',
  'reference.c',
  'resize.c',
)
