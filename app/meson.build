# All programs are built in this one folder, where a client finds the helper and the module
# beside itself.

helper = executable('kernlens-helper', '../core/engine/worker/helper-main.c',
  dependencies: core,
  install: true,
  install_dir: get_option('libexecdir'),
)

native_module = []
if llvm.found()
  native_module = shared_module('kernlens-native', '../core/mfg/backends/llvm/module.c',
    name_prefix: '',
    dependencies: generator,
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libexecdir'),
    kwargs: mfg_includes,
  )
endif

cli = executable('kernlens-cli',
  files(
    'cli/apply.c',
    'cli/bench-kernels.c',
    'cli/bench.c',
    'cli/check.c',
    'cli/classify-inputs.c',
    'cli/classify-report.c',
    'cli/classify.c',
    'cli/cli.c',
    'cli/consent.c',
    'cli/crash-report.c',
    'cli/devices.c',
    'cli/filters.c',
    'cli/infer.c',
    'cli/inputs.c',
    'cli/ledger.c',
    'cli/main.c',
    'cli/outputs.c',
    'cli/progress-bar.c',
    'cli/remarks.c',
    'cli/spool.c',
    'cli/guard.c',
  ),
  dependencies: core,
  install: true,
)

if get_option('window')
  subdir('window')

  # The window has a compiled copy of its own, so that it runs from here, and from an installed tree
  # that has been moved. The system's copy is for tools such as gsettings.
  schema = data_folder / app_id + '.gschema.xml'
  compiled_schema = custom_target('schema',
    input: schema,
    output: 'gschemas.compiled',
    command: [find_program('glib-compile-schemas'), '--strict', '--targetdir=@OUTDIR@', data_folder],
    install: true,
    install_dir: get_option('datadir') / 'kernlens',
  )
  install_data(schema, install_dir: get_option('datadir') / 'glib-2.0/schemas')
  gnome.post_install(glib_compile_schemas: true)

  window = executable('kernlens',
    compiled_schema,
    window_resources,
    window_sources,
    dependencies: [
      core,
      dependency('gtk4', version: '>= 4.8', include_type: 'system'),
      dependency('gtksourceview-5', version: '>= 5.6', include_type: 'system'),
      dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    ],
    install: true,
  )
endif
