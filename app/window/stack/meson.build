window_sources += files(
  'curve-panel.c',
  'filter-card.c',
  'filter-folder.c',
  'filter-selector.c',
  'filter-tile.c',
  'look-dialogs.c',
  'look-entries.c',
  'mask-menu.c',
  'mask-panel.c',
  'mix-panel.c',
  'stack-panel.c',
  'tile-pictures.c',
)
window_data += [
  'stack/curve-panel.ui',
  'stack/filter-card.ui',
  'stack/filter-selector.ui',
  'stack/filter-tile.ui',
  'stack/mask-panel.ui',
  'stack/mix-panel.ui',
  'stack/stack-panel.ui',
  'stack/style.css',
]
