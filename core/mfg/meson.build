# The compiler needs only GLib, so the build can use it before the library exists.
glib = dependency('glib-2.0', include_type: 'system')

# Sums and products round as they do on every other backend. The rest lets loops be vectorised.
mfg_float_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']

# Not this folder too, whose limits.h would hide that of C.
mfg_includes = {'include_directories': core_include, 'implicit_include_directories': false}

mfg_compiler = static_library('mfg-compiler',
  files(
    '../base/diagnostic.c',
    'builder.c',
    'builtins.c',
    'calls.c',
    'colors.c',
    'compile.c',
    'cost.c',
    'elements.c',
    'emit-c.c',
    'emit-opencl.c',
    'emit.c',
    'expressions.c',
    'flatten.c',
    'ir.c',
    'lexer.c',
    'local-tensors.c',
    'loops.c',
    'operators.c',
    'parse-expression.c',
    'parse-statement.c',
    'parser.c',
    'scope.c',
    'sources.c',
    'statements.c',
    'value.c',
    'widgets.c',
  ),
  c_args: mfg_float_args,
  dependencies: glib,
  kwargs: mfg_includes,
)

mfgc = executable('kernlens-mfgc', 'mfgc-main.c',
  dependencies: [glib, cc.find_library('m')],
  kwargs: mfg_includes,
  link_with: mfg_compiler,
)

native_filters = custom_target('native-filters',
  input: bundled_filters,
  output: 'native-filters.c',
  command: [mfgc, '@OUTPUT@', '@INPUT@'],
)

mfg_libraries = [mfg_compiler]
foreach name, flags : instruction_sets
  mfg_libraries += static_library('mfg-' + name, 'interpreter.c', native_filters,
    c_args: flags + mfg_float_args + [
      '-DKL_INTERPRETER=kl_interpret_' + name,
      '-DKL_NATIVE_FILTERS=kl_native_filters_' + name,
    ],
    dependencies: glib,
    kwargs: mfg_includes,
    override_options: inner_loop_options,
  )
endforeach
