core_sources += files(
  'arguments.c',
  'geometry.c',
  'look-steps.c',
  'looks.c',
  'mask-places.c',
  'presets.c',
  'recipe-json.c',
  'recipe-text.c',
  'recipe.c',
  'registry.c',
  'search.c',
  'user-filters.c',
)
core_sources += look_resources
