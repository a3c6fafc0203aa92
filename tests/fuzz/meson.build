# Every build declares them, so that clang-tidy knows how they are compiled.
fuzz_targets = static_library('fuzz-targets',
  'assist.c',
  'digits.c',
  'images.c',
  'main.c',
  'mutate-model.c',
  'networks.c',
  'recipes.c',
  'scripts.c',
  onnx_messages[1],
  c_args: codec_args,
  dependencies: [core, codec_headers],
  build_by_default: false,
)

if get_option('fuzzers')
  fuzzer = executable('fuzzer',
    dependencies: core,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=json_parser_load_from_data'],
    link_whole: fuzz_targets,
  )

  test('fuzz', find_program('run.py'), args: fuzzer, suite: 'fuzz', protocol: 'tap', timeout: 1800, priority: 1)
endif
