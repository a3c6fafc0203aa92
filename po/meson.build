# "./dev translations" collects the texts. The targets that Meson adds for that would miss those of
# the filters and the desktop files.
catalogues = i18n.gettext('kernlens', preset: 'glib')[0]

po_folder = meson.current_source_dir()
po_files = files('LINGUAS')
foreach line : fs.read('LINGUAS').split('\n')
  foreach language : line.split('#')[0].split()
    po_files += files(language + '.po')
  endforeach
endforeach
