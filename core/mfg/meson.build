# The compiler needs only GLib, so the build can use it before the library exists.
glib = dependency('glib-2.0', include_type: 'system')
libm = cc.find_library('m')

# Without LLVM, the interpreter runs every filter on the CPU. Meson's own search for it wants C++.
llvm = dependency('', required: false)
llvm_config = find_program('llvm-config-15', 'llvm-config', version: '>= 15',
  required: get_option('native').disable_auto_if(meson.is_cross_build()),
)
if llvm_config.found()
  llvm = declare_dependency(
    compile_args: '-isystem' + run_command(llvm_config, '--includedir', check: true).stdout().strip(),
    link_args: run_command(llvm_config, '--link-shared', '--ldflags', '--libs', check: true).stdout().split(),
  )
endif

# Sums and products round as they do on every other backend. The rest lets loops be vectorised.
mfg_float_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']

# Not this folder too, whose limits.h would hide that of C.
mfg_includes = {'include_directories': core_include, 'implicit_include_directories': false}

mfg_compiler = static_library('mfg-compiler',
  files(
    '../base/diagnostic.c',
    'context.c',
    'syntax/lexer.c',
    'syntax/parse-expression.c',
    'syntax/parse-statement.c',
    'syntax/parser.c',
    'syntax/recovery.c',
    'syntax/slips.c',
    'lower/builtins.c',
    'lower/calls.c',
    'lower/colors.c',
    'lower/compile.c',
    'lower/elements.c',
    'lower/expressions.c',
    'lower/layers.c',
    'lower/local-tensors.c',
    'lower/loops.c',
    'lower/operators.c',
    'lower/recovery.c',
    'lower/scope.c',
    'lower/sources.c',
    'lower/statements.c',
    'lower/value.c',
    'lower/widgets.c',
    'ir/bounds.c',
    'ir/builder.c',
    'ir/cases.c',
    'ir/cost.c',
    'ir/linear.c',
    'ir/listing.c',
    'ir/ops.c',
    'ir/print.c',
    'ir/program.c',
    'ir/regions.c',
    'ir/survey.c',
    'passes/addresses.c',
    'passes/arithmetic.c',
    'passes/compose.c',
    'passes/edit.c',
    'passes/facts.c',
    'passes/fusion.c',
    'passes/invariants.c',
    'passes/lengths.c',
    'passes/loops.c',
    'passes/passes.c',
    'passes/pixels.c',
    'passes/ranges.c',
    'passes/reductions.c',
    'passes/rewrite.c',
    'passes/shifts.c',
    'passes/storage.c',
    'passes/tables.c',
    'passes/taps.c',
    'passes/terms.c',
    'passes/uniforms.c',
    'passes/unroll.c',
    'passes/unused.c',
    'passes/windows.c',
    'backends/kernel-spec.c',
    'backends/opencl-statements.c',
    'backends/opencl-window.c',
    'backends/opencl.c',
    'backends/schedule.c',
  ),
  c_args: mfg_float_args,
  dependencies: glib,
  gnu_symbol_visibility: 'hidden',
  kwargs: mfg_includes,
)

mfg_libraries = [mfg_compiler]
foreach name, flags : instruction_sets
  mfg_libraries += static_library('mfg-' + name,
    'backends/functions.c',
    'backends/interpreter.c',
    'backends/slide-along.c',
    'backends/slide-down.c',
    c_args: flags + mfg_float_args + ['-DKL_INSTRUCTION_SET=' + name],
    dependencies: glib,
    kwargs: mfg_includes,
    override_options: inner_loop_options,
  )
endforeach

# One generator serves the build, and through app/kernlens-native.so the users' filters.
generator = declare_dependency(dependencies: [glib, libm], link_with: mfg_compiler)
if llvm.found()
  generator = declare_dependency(
    compile_args: '-DKL_HAVE_LLVM',
    dependencies: [generator, llvm, dependency('threads')],
    link_with: static_library('mfg-llvm',
      'backends/llvm/kernel.c',
      'backends/llvm/object.c',
      'backends/llvm/operations.c',
      dependencies: [glib, llvm],
      gnu_symbol_visibility: 'hidden',
      kwargs: mfg_includes,
    ),
  )
endif

mfgc = executable('kernlens-mfgc', 'backends/bundle-main.c',
  c_args: simd_args,
  dependencies: generator,
  kwargs: mfg_includes,
)

core_sources += files('backends/native.c')
core_sources += custom_target('bundled-kernels',
  input: bundled_filters,
  output: ['bundled-tables.c'] + (llvm.found() ? ['bundled-kernels.o'] : []),
  command: [mfgc, '@OUTPUT@', '@INPUT@'],
)
