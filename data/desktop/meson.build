# What tells the desktop of the window. Each file gets the texts of every language merged in.
desktop_files = []
foreach extension, how : {
  '.desktop': ['--desktop', 'applications'],
  '.metainfo.xml': ['--xml', 'metainfo'],
  '.xml': ['--xml', 'mime/packages'],
}
  desktop_files += custom_target(
    input: app_id + extension + '.in',
    output: app_id + extension,
    command: [find_program('msgfmt'), how[0], '--template=@INPUT@', '-d', po_folder, '-o', '@OUTPUT@'],
    depend_files: po_files,
    install: true,
    install_dir: get_option('datadir') / how[1],
  )
endforeach

icons = get_option('datadir') / 'icons/hicolor'
install_data('../icons' / app_id + '.svg', install_dir: icons / 'scalable/apps')
install_data('../icons' / app_id + '-symbolic.svg', install_dir: icons / 'symbolic/apps')

# A cache is refreshed where its tool exists, and never under DESTDIR.
gnome.post_install(
  gtk_update_icon_cache: find_program('gtk4-update-icon-cache', required: false).found(),
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
