core_sources += files(
  'assist.c',
  'glossary-mfg.c',
  'glossary-opencl.c',
  'glossary.c',
  'indent.c',
  'own-names.c',
  'scanner.c',
)
