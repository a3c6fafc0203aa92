# The worker and the client both include the protocol, and neither includes the other.
subdir('protocol')

core_sources += files(
  'client/batch-export.c',
  'client/checker.c',
  'client/comparison.c',
  'client/device-report.c',
  'client/drag-bench.c',
  'client/export.c',
  'client/frame-pool.c',
  'client/helper.c',
  'client/model-reader.c',
  'client/model-source.c',
  'client/preview.c',
  'client/recognizer.c',
  'client/sharing.c',
  'client/supervisor.c',
  'worker/devices.c',
  'worker/digits.c',
  'worker/export.c',
  'worker/image.c',
  'worker/read-model.c',
  'worker/render.c',
  'worker/scripts.c',
  'worker/stand-in.c',
  'worker/watch.c',
  'worker/worker.c',
)
