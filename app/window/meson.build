window_sources = files(
  'breakpoint.c',
  'choosers.c',
  'main.c',
  'ui.c',
  'window.c',
)
window_data = ['style.css', 'window.ui']

foreach folder : [
  'actions', 'digits', 'editor', 'export', 'help', 'histogram', 'inspect', 'model', 'open', 'params', 'stack',
  'strip', 'timings', 'view',
]
  subdir(folder)
endforeach

resource_list = configure_file(input: 'window.gresource.xml.in', output: '@BASENAME@',
  configuration: {'FILES': '</file><file>'.join(window_data)},
)
window_resources = gnome.compile_resources('window-resources', resource_list, source_dir: data_folder)
