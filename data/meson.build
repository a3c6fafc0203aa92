data_folder = meson.current_source_dir()

completions = get_option('datadir') / 'bash-completion/completions'
install_data('kernlens.bash', rename: 'kernlens-cli', install_dir: completions)
install_man('man/kernlens-cli.1')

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
