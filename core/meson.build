core_include = include_directories('.')

core_dependencies = [
  dependency('exempi-2.0', include_type: 'system'),
  dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('json-glib-1.0', version: '>= 1.6', include_type: 'system'),
  dependency('lcms2', include_type: 'system'),
  dependency('libarchive', include_type: 'system'),
  dependency('libiptcdata', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libpng', version: '>= 1.6.31', include_type: 'system'),
  dependency('libprotobuf-c', include_type: 'system'),
  dependency('libtiff-4', version: '>= 4.5', include_type: 'system'),
  dependency('libwebp', include_type: 'system'),
  dependency('libwebpdemux', include_type: 'system'),
  dependency('OpenCL', include_type: 'system'),
  dependency('threads'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('gif', has_headers: 'gif_lib.h'),
  cc.find_library('m'),
]

# The inner loops, once for each instruction set. See builtins/simd/row-ops.h.
instruction_sets = {'baseline': []}
wider_sets = {} # only for the products of neural networks
simd_args = []
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma']}
  wider_sets += {'avx512': ['-mavx512f', '-mfma']}
  simd_args += '-DKL_HAVE_AVX2'
endif

# A sanitizer keeps loops from being vectorised, and makes trying take minutes.
inner_loop_options = ['optimization=' + (get_option('b_sanitize') == 'none' ? '3' : '1')]

row_ops = []
foreach name, flags : instruction_sets
  row_ops += static_library('row-ops-' + name,
    'builtins/simd/blend-tile.c',
    'builtins/simd/box-ops.c',
    'builtins/simd/brush-tile.c',
    'builtins/simd/cube-tile.c',
    'builtins/simd/denoise-tile.c',
    'builtins/simd/gaussian-ops.c',
    'builtins/simd/lens-tile.c',
    'builtins/simd/light-ops.c',
    'builtins/simd/mask-tiles.c',
    'builtins/simd/median-histograms.c',
    'builtins/simd/median-networks.c',
    'builtins/simd/row-ops.c',
    'builtins/simd/shape-tiles.c',
    'builtins/simd/streak-tile.c',
    'builtins/simd/warp-tile.c',
    c_args: flags + ['-DKL_INSTRUCTION_SET=' + name] + cc.get_supported_arguments('-Wno-psabi', '-fno-math-errno', '-fno-trapping-math'),
    dependencies: core_dependencies,
    override_options: inner_loop_options,
  )
endforeach

tensor_ops = []
foreach name, flags : instruction_sets + wider_sets
  tensor_ops += static_library('tensor-ops-' + name, 'nn/simd/tensor-ops.c', 'nn/simd/winograd.c',
    c_args: flags + ['-DKL_INSTRUCTION_SET=' + name],
    dependencies: core_dependencies,
    override_options: inner_loop_options,
  )
endforeach

# A folder includes only those before it.
core_sources = []
subdir('base')
subdir('image')
subdir('codecs')
subdir('compute')
subdir('mfg')
subdir('nn')
subdir('digits')
subdir('filter')
subdir('builtins')
subdir('scripts')
subdir('assist')
subdir('recipe')
subdir('render')
subdir('jobs')
subdir('engine')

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
  core_sources,
  c_args: simd_args + codec_args,
  dependencies: core_dependencies + codec_headers,
  link_whole: row_ops + tensor_ops + mfg_libraries,
)

core = declare_dependency(
  compile_args: simd_args,
  dependencies: core_dependencies,
  include_directories: core_include,
  link_with: core_library,
)
