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
    'cli/classify-inputs.c',
    'cli/classify.c',
    'cli/cli.c',
    'cli/devices.c',
    'cli/filters.c',
    'cli/infer.c',
    'cli/main.c',
    'cli/outputs.c',
    'cli/progress-bar.c',
  ),
  dependencies: core,
  install: true,
)

if get_option('window')
  window_resources = gnome.compile_resources('window-resources', 'window/window.gresource.xml',
    source_dir: ['window', data_folder],
  )

  window = executable('kernlens',
    window_resources,
    files(
      'window/comparison-view.c',
      'window/dial.c',
      'window/digit-canvas.c',
      'window/digits-page.c',
      'window/document.c',
      'window/export-dialog.c',
      'window/filter-card.c',
      'window/filter-selector.c',
      'window/image-paint.c',
      'window/image-view.c',
      'window/kernel-times.c',
      'window/main.c',
      'window/number-field.c',
      'window/param-choices.c',
      'window/param-numbers.c',
      'window/param-row.c',
      'window/pixel-grid.c',
      'window/point-handles.c',
      'window/score-bars.c',
      'window/stack-panel.c',
      'window/status-panel.c',
      'window/timing-plot.c',
      'window/timing-row.c',
      'window/ui.c',
      'window/window-actions.c',
      'window/window-export.c',
      'window/window-open.c',
      'window/window.c',
    ),
    dependencies: [
      core,
      dependency('gtk4', version: '>= 4.8', include_type: 'system'),
      dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    ],
    install: true,
  )
endif
