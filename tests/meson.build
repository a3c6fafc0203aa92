test_env = environment({
  'G_DEBUG': 'fatal-warnings,gc-friendly',
  'G_SLICE': 'always-malloc',
  'KERNLENS_PROGRAMS': fs.parent(cli.full_path()),
  'KERNLENS_TEST_DATA': get_option('test_data'),
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
})

# A client looks for the helper beside itself.
helper_copy = custom_target('test-helper',
  input: helper,
  output: 'kernlens-helper',
  command: ['cp', '--remove-destination', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)

support = static_library('test-support', 'unit/support.c', dependencies: core)

foreach name : ['answers', 'backends', 'engine', 'parsers', 'pipeline']
  program = executable('test-' + name, 'unit/test-@0@.c'.format(name),
    dependencies: core,
    link_with: support,
  )
  test(name, program,
    args: ['--tap'],
    depends: helper_copy,
    env: test_env,
    protocol: 'tap',
    suite: 'unit',
    timeout: 900,
  )
endforeach

nn_support = static_library('test-nn-support', 'unit/nn-support.c', dependencies: core)

foreach name : ['nn-backends', 'nn-files', 'nn-plan', 'onnx-conformance']
  program = executable('test-' + name, 'unit/test-@0@.c'.format(name), onnx_messages[1],
    dependencies: [core, dependency('dl')],
    link_with: [nn_support, support],
  )
  test(name, program,
    args: ['--tap'],
    env: test_env,
    protocol: 'tap',
    suite: 'unit',
    timeout: 900,
  )
endforeach
