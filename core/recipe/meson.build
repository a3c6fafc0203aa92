core_sources += files(
  'recipe-json.c',
  'recipe-text.c',
  'recipe.c',
  'user-filters.c',
)
