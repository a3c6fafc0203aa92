test_env = environment({
  # PoCL's compiler has thread-local storage on which the leak check can crash, and a signal stack
  # that ASan would try to unmap as its own.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0:use_sigaltstack=0',
  'G_DEBUG': 'fatal-warnings,gc-friendly',
  'G_SLICE': 'always-malloc',
  'KERNLENS_ONNX_CASES': meson.project_source_root() / 'build/onnx-cases',
  'KERNLENS_PROGRAMS': fs.parent(cli.full_path()),
  'KERNLENS_TEST_DATA': get_option('test_data'),
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'PYTHONDONTWRITEBYTECODE': '1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
})

# A client looks for the helper and the module beside itself.
helper_copy = custom_target('test-helper',
  input: helper,
  output: 'kernlens-helper',
  command: ['cp', '--remove-destination', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)

module_copy = []
if llvm.found()
  module_copy = custom_target('test-module',
    input: native_module,
    output: 'kernlens-native.so',
    command: ['cp', '--remove-destination', '@INPUT@', '@OUTPUT@'],
    build_by_default: true,
  )
endif

dl = dependency('dl')
faulty_icd = shared_module('faulty-icd', 'icd/faulty-icd.c',
  dependencies: [
    dependency('glib-2.0', include_type: 'system'),
    dependency('OpenCL', include_type: 'system').partial_dependency(compile_args: true),
    dl,
  ],
)

executable('bench-digits', 'bench/digits.c', dependencies: core)
executable('bench-mfg', 'bench/mfg.c', dependencies: core)
executable('gallery-thumbnails', '../docs/gallery/thumbnails.c', dependencies: core)
bench_server = executable('bench-server', 'bench/server.c', dependencies: core)

support = static_library('test-support',
  'unit/engine-support.c',
  'unit/icd-support.c',
  'unit/mfg-generate-expressions.c',
  'unit/mfg-generate-reads.c',
  'unit/mfg-generate-statements.c',
  'unit/mfg-generate-templates.c',
  'unit/mfg-generate-values.c',
  'unit/mfg-generate-windows.c',
  'unit/mfg-generate.c',
  'unit/mfg-support.c',
  'unit/nn-support.c',
  'unit/settings.c',
  'unit/support.c',
  dependencies: core,
)

oclgrind = find_program('run-oclgrind')

# The suites "quick" and "brief" run under ASan and UBSan. Among the slow checks, so does "thorough",
# and "threads" runs under ThreadSanitizer. A "part" repeats some cases of a whole test.
unit_tests = {
  'answers': ['thorough'],
  'assist': ['quick'],
  'backends': [],
  'batch': ['quick'],
  'cl-cache': ['quick'],
  'cl-setup': ['quick'],
  'devices': [],
  'digits-files': ['quick'],
  'digits-heat': ['quick'],
  'digits-input': ['quick'],
  'edits': ['quick'],
  'engine': ['quick'],
  'engine-scripts': [],
  'estimate': ['quick'],
  'inside': ['quick'],
  'linear': [],
  'looks': ['quick'],
  'faults': [],
  'files': ['quick'],
  'masks': ['quick'],
  'mfg-errors': ['quick'],
  'mfg-expressions': ['quick'],
  'mfg-filters': ['quick'],
  'mfg-facts': ['quick'],
  'mfg-functions': ['quick'],
  'mfg-limits': ['thorough'],
  'mfg-passes': ['quick'],
  'mfg-programs': [],
  'mfg-random': [],
  'mfg-running': ['thorough'],
  'mfg-tensors': ['quick'],
  'mfg-to-cl': [],
  'mixing': ['thorough'],
  'model-rows': ['quick'],
  'models': ['quick'],
  'nn-backends': ['thorough'],
  'nn-convolutions': ['quick'],
  'nn-files': ['quick'],
  'nn-operators': ['quick'],
  'nn-plan': ['quick'],
  'nn-transformers': ['quick'],
  'onnx-conformance': ['thorough'],
  'opencl-run': ['quick'],
  'opencl-binding': ['quick'],
  'opencl-text': ['quick'],
  'parsers': ['quick'],
  'photos': ['quick'],
  'pipeline': ['thorough'],
  'pipeline-peeks': ['quick'],
  'pipeline-scripts': ['quick'],
  'recipes': ['quick'],
  'recognizer': ['quick'],
  'search': ['quick'],
  'soak': [],
  'sources': ['quick'],
  'stacks': ['quick'],
  'streams': ['thorough'],
  'tools': ['quick'],
  'view-colours': ['quick'],
}
unit = {'env': test_env, 'protocol': 'tap', 'timeout': 1800, 'depends': [helper_copy, module_copy, faulty_icd]}
programs = {}

foreach name, suites : unit_tests
  program = executable('test-' + name, 'unit/test-@0@.c'.format(name), onnx_messages[1],
    dependencies: [core, dl],
    link_with: support,
  )
  programs += {name: program}
  test(name, program, suite: ['unit'] + suites, priority: name == 'mfg-random' ? 3 : 0, kwargs: unit)
endforeach

foreach suite, paths : {
  'brief': ['/tiny'],
  'thorough': ['/strips', '/tiles'],
  'threads': ['/strips/cpu-avx2', '/strips/cpu-baseline', '/tiles/cpu-avx2'],
}
  foreach path : paths
    test('backends' + path, programs['backends'], args: ['--run-prefix', path],
      suite: [suite, 'part'], kwargs: unit)
  endforeach
endforeach
foreach name : ['mixing', 'nn-backends']
  test(name + '/tiny', programs[name], args: ['--run-prefix', '/tiny'], suite: ['brief', 'part'], kwargs: unit)
endforeach
test('batch/threads', programs['batch'], args: ['-p', '/batch'], suite: 'threads', kwargs: unit)
test('nn-backends/large', programs['nn-backends'], args: ['-p', '/large/cpu-baseline'],
  suite: 'threads', kwargs: unit)
foreach name : ['engine', 'faults', 'mfg-running', 'recognizer', 'soak']
  test(name + '/threads', programs[name], suite: 'threads', kwargs: unit)
endforeach
foreach name : ['backends', 'digits-input', 'linear', 'mixing', 'nn-backends', 'nn-operators', 'nn-plan', 'nn-transformers', 'opencl-run', 'pipeline', 'pipeline-peeks', 'view-colours']
  test(name + '-oclgrind', oclgrind, args: programs[name], suite: 'oclgrind', kwargs: unit)
endforeach
# Oclgrind's optimiser turns some sums into 33-bit arithmetic, which its simulator cannot run.
foreach name : ['mfg-filters', 'mfg-programs', 'mfg-random', 'mfg-tensors']
  test(name + '-oclgrind', oclgrind, args: [programs[name], '--build-options', '-cl-opt-disable'],
    suite: 'oclgrind', kwargs: unit)
endforeach

# A second driver, whose compiler and limits are those that Intel and AMD GPUs get from Mesa.
# llvmpipe cuts an item's loops short between 60,000 and 70,000 turns, which rules out mfg-running.
rusticl = find_program('run-rusticl')
foreach name : ['backends', 'devices', 'digits-input', 'linear', 'mfg-filters', 'mixing', 'models', 'nn-backends', 'nn-operators', 'nn-plan', 'nn-transformers', 'onnx-conformance', 'opencl-run', 'pipeline-peeks']
  test(name + '-rusticl', rusticl, args: programs[name], suite: 'rusticl',
    kwargs: unit + {'protocol': 'exitcode'})
endforeach

pytest = find_program('run-pytest')
driven = {'env': test_env, 'timeout': 1800, 'workdir': meson.current_source_dir()}
# These start the program hundreds of times, which takes too long under a sanitizer, or with less
# address space than one needs.
bulky = 'test_library.py or test_photography.py or test_mfg_docs.py or test_compare.py or test_claims.py'
foreach name, choice : {
  'cli': [['-m', 'not dataset and not slow', '-k', 'not (@0@)'.format(bulky)], ['cli', 'thorough']],
  'library': [['-m', 'not dataset and not slow', '-k', bulky], 'cli'],
  'accuracy': [['-m', 'dataset and not slow'], 'cli'],
  'cli-slow': [['-m', 'slow'], 'slow'],
}
  test(name, pytest, args: ['cli'] + choice[0], depends: [cli, helper, native_module, helper_copy, faulty_icd, bench_server],
    suite: choice[1], priority: 1, kwargs: driven)
endforeach
test('install', pytest, args: 'install', depends: product, suite: 'install', kwargs: driven)
if get_option('window')
  # They mostly wait for the window, so two run at once, each on an X server of its own.
  foreach name, choice : {'window': ['not slow', 'window'], 'window-slow': ['slow', 'slow']}
    test(name, pytest, args: ['window', '-n', '2', '-m', choice[0]],
      depends: [product, faulty_icd], suite: choice[1], priority: 2,
      is_parallel: name != 'window', kwargs: driven)
  endforeach
endif

add_test_setup('default', exclude_suites: ['oclgrind', 'part', 'rusticl', 'slow', 'threads'], is_default: true)
add_test_setup('slow', env: {'KERNLENS_SLOW': '1'}, timeout_multiplier: 4)
add_test_setup('threads', env: {
  'TSAN_OPTIONS': 'halt_on_error=1:suppressions=' + meson.current_source_dir() / 'tsan.supp',
})
