core_sources += files(
  'geometry.c',
  'recipe-json.c',
  'recipe-text.c',
  'recipe.c',
  'registry.c',
  'user-filters.c',
)
