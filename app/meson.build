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
    'cli/bench.c',
    'cli/check.c',
    'cli/classify-inputs.c',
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
    'cli/spool.c',
    'cli/guard.c',
  ),
  dependencies: core,
  install: true,
)

if get_option('window')
  window_resources = gnome.compile_resources('window-resources', 'window/window.gresource.xml',
    source_dir: ['window', data_folder],
  )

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
    files(
      'window/actions/actions.c',
      'window/actions/peek.c',
      'window/breakpoint.c',
      'window/choosers.c',
      'window/digits/digit-canvas.c',
      'window/digits/digits-page.c',
      'window/digits/pixel-grid.c',
      'window/digits/score-bars.c',
      'window/editor/code-view.c',
      'window/editor/consent.c',
      'window/editor/editor-flow.c',
      'window/editor/editor-pane.c',
      'window/editor/filter-saver.c',
      'window/editor/report-view.c',
      'window/export/batch-dialog.c',
      'window/export/batch-flow.c',
      'window/export/export-dialog.c',
      'window/export/export-flow.c',
      'window/export/export-options.c',
      'window/export/task-bar.c',
      'window/help/help.c',
      'window/main.c',
      'window/model/backend-choice.c',
      'window/model/backup.c',
      'window/model/document.c',
      'window/model/edit-session.c',
      'window/model/exports.c',
      'window/model/filter-file.c',
      'window/model/live-compiler.c',
      'window/model/object.c',
      'window/model/photo.c',
      'window/model/preview-plan.c',
      'window/model/settings.c',
      'window/model/workbench.c',
      'window/open/opener.c',
      'window/open/recent-list.c',
      'window/open/transfer.c',
      'window/params/dial.c',
      'window/params/number-field.c',
      'window/params/param-choices.c',
      'window/params/param-controls.c',
      'window/params/param-numbers.c',
      'window/params/param-row.c',
      'window/stack/filter-card.c',
      'window/stack/filter-folder.c',
      'window/stack/filter-selector.c',
      'window/stack/filter-tile.c',
      'window/stack/stack-panel.c',
      'window/timings/comparison-view.c',
      'window/timings/kernel-times.c',
      'window/timings/status-panel.c',
      'window/timings/timing-plot.c',
      'window/timings/timing-row.c',
      'window/ui.c',
      'window/view/image-paint.c',
      'window/view/image-view.c',
      'window/view/picture-area.c',
      'window/view/picture-notice.c',
      'window/view/point-handles.c',
      'window/window.c',
    ),
    dependencies: [
      core,
      dependency('gtk4', version: '>= 4.8', include_type: 'system'),
      dependency('gtksourceview-5', version: '>= 5.6', include_type: 'system'),
      dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    ],
    install: true,
  )
endif
