core_include = include_directories('.')

core_dependencies = [
  dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('json-glib-1.0', version: '>= 1.6', include_type: 'system'),
  dependency('libarchive', include_type: 'system'),
  dependency('libexif', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libpng', version: '>= 1.6.31', include_type: 'system'),
  dependency('libprotobuf-c', include_type: 'system'),
  dependency('OpenCL', include_type: 'system'),
  dependency('threads'),
  cc.find_library('m'),
]

# The inner loops, once for each instruction set. See filters/simd/row-ops.h.
instruction_sets = {'baseline': []}
simd_args = []
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma']}
  simd_args += '-DKL_HAVE_AVX2'
endif

row_ops = []
foreach name, flags : instruction_sets
  row_ops += static_library('row-ops-' + name, 'filters/simd/row-ops.c',
    c_args: flags + ['-DKL_ROW_OPS=kl_row_ops_' + name] + cc.get_supported_arguments('-Wno-psabi', '-fno-trapping-math'),
    dependencies: core_dependencies,
    override_options: ['optimization=3'],
  )
endforeach

tensor_ops = []
foreach name, flags : instruction_sets
  tensor_ops += static_library('tensor-ops-' + name, 'nn/simd/tensor-ops.c',
    c_args: flags + ['-DKL_TENSOR_OPS=kl_tensor_ops_' + name],
    dependencies: core_dependencies,
    override_options: ['optimization=3'],
  )
endforeach

# The reader of ONNX files is generated from the format's own definition.
onnx_definition = get_option('onnx_proto')
onnx_messages = custom_target('onnx-messages',
  input: onnx_definition,
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [
    find_program('protoc-c'),
    '--proto_path', fs.parent(onnx_definition),
    '--c_out', '@OUTDIR@',
    '@INPUT@',
  ],
)

core_library = static_library('kernlens-core',
  kernel_resources,
  model_resources,
  onnx_messages,
  files(
    'base/clock.c',
    'base/cpu.c',
    'base/diagnostic.c',
    'base/error.c',
    'base/file.c',
    'base/memory.c',
    'base/parallel.c',
    'base/param.c',
    'base/text.c',
    'image/bmp.c',
    'image/codec.c',
    'image/exif.c',
    'image/image.c',
    'image/jpeg.c',
    'image/orientation.c',
    'image/pixels.c',
    'image/png.c',
    'image/sample.c',
    'image/test-pattern.c',
    'compute/backend.c',
    'compute/cl-devices.c',
    'compute/cl.c',
    'compute/cost.c',
    'compute/device.c',
    'nn/graph.c',
    'nn/npy.c',
    'nn/onnx-load.c',
    'nn/onnx-proto.c',
    'nn/operator.c',
    'nn/ops/activation.c',
    'nn/ops/batch-norm.c',
    'nn/ops/binary.c',
    'nn/ops/conv-cpu.c',
    'nn/ops/conv.c',
    'nn/ops/matmul.c',
    'nn/ops/move.c',
    'nn/ops/pool.c',
    'nn/ops/softmax.c',
    'nn/ops/static.c',
    'nn/ops/views.c',
    'nn/ops/window.c',
    'nn/optimise.c',
    'nn/plan.c',
    'nn/planner.c',
    'nn/schedule.c',
    'nn/step.c',
    'nn/tensor-file.c',
    'nn/tensor-image.c',
    'nn/tensor.c',
    'nn/walk.c',
    'digits/classifier.c',
    'digits/data-file.c',
    'digits/digit-bench.c',
    'digits/digit-model.c',
    'digits/draw.c',
    'digits/idx-file.c',
    'digits/ink.c',
    'digits/marks.c',
    'digits/painter.c',
    'digits/paper.c',
    'digits/pen-file.c',
    'digits/plane.c',
    'digits/strokes.c',
    'filters/box-blur.c',
    'filters/fade.c',
    'filters/filter.c',
    'filters/gaussian-blur.c',
    'filters/gaussian-cpu.c',
    'filters/gaussian-opencl.c',
    'filters/gaussian.c',
    'filters/grayscale.c',
    'filters/job.c',
    'filters/orient.c',
    'filters/reference.c',
    'filters/resize.c',
    'filters/script.c',
    'pipeline/bench.c',
    'pipeline/cache.c',
    'pipeline/chain.c',
    'pipeline/pipeline.c',
    'pipeline/processor.c',
    'pipeline/recipe-json.c',
    'pipeline/recipe.c',
    'pipeline/thumbnails.c',
    'pipeline/view.c',
    'engine/comparison.c',
    'engine/drag-bench.c',
    'engine/export.c',
    'engine/frame-pool.c',
    'engine/helper.c',
    'engine/model-source.c',
    'engine/preview.c',
    'engine/protocol.c',
    'engine/recognizer.c',
    'engine/shared-memory.c',
    'engine/worker-digits.c',
    'engine/worker-filters.c',
    'engine/worker.c',
  ),
  c_args: simd_args,
  dependencies: core_dependencies,
  link_whole: row_ops + tensor_ops,
)

core = declare_dependency(
  compile_args: simd_args,
  dependencies: core_dependencies,
  include_directories: core_include,
  link_with: core_library,
)
