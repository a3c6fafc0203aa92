core_sources += files(
  'recipe-json.c',
  'recipe-text.c',
  'recipe.c',
  'registry.c',
  'user-filters.c',
)
