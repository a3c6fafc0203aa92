fuzzer = executable('fuzzer',
  'digits.c',
  'images.c',
  'main.c',
  'networks.c',
  'recipes.c',
  'scripts.c',
  dependencies: core,
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=json_parser_load_from_data'],
)

test('fuzz', find_program('run.py'), args: fuzzer, suite: 'fuzz', protocol: 'tap', timeout: 1800, priority: 1)
