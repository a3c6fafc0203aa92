data_folder = meson.current_source_dir()

install_data('icons' / app_id + '.svg',
  install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps',
)

model_resources = gnome.compile_resources('model-resources', 'models.gresource.xml',
  c_name: 'kl_models',
)

subdir('filters')
