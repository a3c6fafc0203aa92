data_folder = meson.current_source_dir()

completions = get_option('datadir') / 'bash-completion/completions'
install_data('kernlens.bash', rename: 'kernlens-cli', install_dir: completions)
install_man('man/kernlens-cli.1')

install_data(
  'templates/lesson1-first-kernel.cl',
  'templates/lesson2-transfers.cl',
  'templates/lesson3-work-groups.cl',
  'templates/lesson4-memory-order.cl',
  'templates/lesson5-local-memory.cl',
  'templates/lesson6-atomics.cl',
  install_dir: get_option('datadir') / 'kernlens/course',
)

if get_option('window')
  install_symlink('kernlens', pointing_to: 'kernlens-cli', install_dir: completions)
  install_man('man/kernlens.1')
  subdir('desktop')
endif

model_resources = gnome.compile_resources('model-resources', 'models.gresource.xml',
  c_name: 'kl_models',
)

look_resources = gnome.compile_resources('look-resources', 'looks.gresource.xml',
  c_name: 'kl_looks',
)

subdir('filters')
