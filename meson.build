project('kernlens', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
gnome = import('gnome')
i18n = import('i18n')

app_id = 'org.kernlens.Kernlens'
prefix = get_option('prefix')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="Kernlens"',
  '-DGETTEXT_PACKAGE="kernlens"',
  '-DKL_APP_ID="@0@"'.format(app_id),
  '-DKL_VERSION="@0@"'.format(meson.project_version()),
  '-DKL_LOCALEDIR="@0@"'.format(prefix / get_option('localedir')),
  '-DKL_LIBEXECDIR="@0@"'.format(prefix / get_option('libexecdir')),
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-missing-field-initializers', # zero is every struct's default
    '-Wno-unused-parameter',           # callbacks have fixed signatures
  ),
  language: 'c',
)

if get_option('fuzzers')
  add_project_arguments(
    '-D__SANITIZE_ADDRESS__=1', # as GCC does
    '-fsanitize=fuzzer-no-link',
    '-fsanitize-coverage-allowlist=' + meson.current_source_dir() / 'tests/fuzz/watched.txt',
    '-fsanitize-coverage-ignorelist=' + meson.current_source_dir() / 'tests/fuzz/unwatched.txt',
    language: 'c',
  )
endif

subdir('po')
subdir('kernels')
subdir('data')
subdir('core')
subdir('app')

# All that is installed, without the tests.
product = [cli, helper, native_module, catalogues, get_option('window') ? [window, desktop_files] : []]
alias_target('product', product)

subdir('tests')
subdir('tests/fuzz')

docs = get_option('datadir') / 'doc/kernlens'
install_subdir('docs', install_dir: docs, strip_directory: true)
install_data('CHANGELOG.md', 'LICENSE', install_dir: docs)
