# Only the library's own files may include remote.h: nothing else waits for it to be generated.
core_sources += gnome.gdbus_codegen('remote',
  sources: 'remote.xml',
  interface_prefix: 'org.kernlens.',
  namespace: 'Kl',
)

core_sources += files(
  'filters.c',
  'journal.c',
  'protocol.c',
  'shared-memory.c',
  'watchdog.c',
)
