# All programs are built in this one folder, where a client finds the helper beside itself.

helper = executable('kernlens-helper', '../core/engine/helper-main.c',
  dependencies: core,
  install: true,
  install_dir: get_option('libexecdir'),
)

cli = executable('kernlens-cli',
  files(
    'cli/apply.c',
    'cli/bench.c',
    'cli/cli.c',
    'cli/devices.c',
    'cli/filters.c',
    'cli/main.c',
    'cli/outputs.c',
    'cli/progress-bar.c',
  ),
  dependencies: core,
  install: true,
)
