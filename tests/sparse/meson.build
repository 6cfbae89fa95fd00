# Whole sparse products, once per backend and on the mock of the drivers.

sparse_support = static_library('sparse_support', 'dense.c', 'reference.c', 'copies.c', 'lists.c', 'example.c',
  'operations.c', include_directories: public_include, dependencies: harness_dep,
)
sparse_dep = declare_dependency(link_with: sparse_support, dependencies: [harness_dep, dbcsr_acc_dep])
on_each_backend = ['products', 'filter', 'matrices', 'refusals', 'algebra', 'conversions', 'parts']
sparse = {}
foreach name : on_each_backend + ['filled', 'growth', 'methods', 'small']
  sparse += {name: executable(name, name + '.c',
    c_args: '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()), dependencies: sparse_dep,
  )}
endforeach

slow_under_tsan = get_option('b_sanitize') == 'thread' ? ['full'] : []
foreach backend : backends
  foreach name : on_each_backend
    test('sparse-@0@-@1@'.format(backend, name), sparse[name],
      env: backend_env[backend], suite: [backend] + (name == 'products' ? slow_under_tsan : []),
      protocol: 'tap', timeout: 300,
    )
  endforeach
  test('sparse-@0@-methods'.format(backend), sparse['methods'],
    env: backend_env[backend] + {'DBCSR_ACC_JIT': 'wait'}, suite: [backend] + slow_if_sanitized, protocol: 'tap', timeout: 300,
  )
  # Its time limit is part of the test. Only the CPU backend runs it by default, as all share the logic.
  test('sparse-@0@-growth'.format(backend), sparse['growth'],
    env: backend_env[backend], suite: [backend] + (backend == 'cpu' ? slow_if_sanitized : ['full']),
    protocol: 'tap', timeout: 200,
  )
endforeach

test('sparse-cpu-filled', sparse['filled'], env: backend_env['cpu'], suite: 'cpu', protocol: 'tap', timeout: 300)

verify = executable('verify', 'verify.c', link_with: sparse_support,
  dependencies: [harness_dep, internal_dep], link_args: '-Wl,--wrap=direct_multiply,--wrap=multiply_by_runs',
)
test('sparse-cpu-verify', verify, env: backend_env['cpu'] + {'DBCSR_ACC_CHECK': '1'}, suite: 'cpu', protocol: 'tap', timeout: 300)
test('sparse-cuda-checked-methods', sparse['methods'],
  env: backend_env['cuda'] + {'DBCSR_ACC_JIT': 'wait', 'DBCSR_ACC_CHECK': '1'}, suite: ['cuda', 'full'], protocol: 'tap', timeout: 300,
)

checker_settings = {'TEST_PROGRAM': sparse['small'].full_path(), 'PYTHONPATH': meson.current_source_dir() / '../api'}
test('sparse-compute-sanitizer', python, args: [tap_py, files('../api/checkers.py'), 'ComputeSanitizer'],
  depends: sparse['small'], env: backend_env['cuda'] + checker_settings,
  suite: ['cuda', 'full'], protocol: 'tap', timeout: 900,
)
test('sparse-oclgrind', python, args: [tap_py, files('oclgrind.py')],
  depends: sparse['small'], env: backend_env['opencl'] + checker_settings,
  suite: ['opencl', 'full'], protocol: 'tap', timeout: 900,
)

spoiler = shared_module('spoiler', 'spoiler.c',
  include_directories: public_include, dependencies: libdl, override_options: ['b_sanitize=none'],
)
sparse_settings = {'ASAN_OPTIONS': 'verify_asan_link_order=0', 'OMP_WAIT_POLICY': 'passive'}
benchmark_settings = sparse_settings + {'TEST_BENCHMARK': acc_bench_sparse.full_path()}
test('sparse-benchmark', python, args: [tap_py, files('test_benchmark.py'), 'Random', 'Patterns'],
  depends: [acc_bench_sparse, spoiler],
  env: backend_env['cpu'] + benchmark_settings + {'TEST_SPOILER': spoiler.full_path()},
  suite: ['cpu'] + slow_if_sanitized, protocol: 'tap', timeout: 600,
)

if have_mock
  test('sparse-mock-cuda', executable('on_mock', 'on_mock.c', dependencies: [sparse_dep, mock_dep]),
    depends: mock_names, env: mock_env['cuda'], suite: ['host'] + slow_if_sanitized, protocol: 'tap', timeout: 300,
  )
  foreach vendor : ['cuda', 'hip']
    test('sparse-mock-@0@-products'.format(vendor), sparse['small'],
      depends: mock_names, env: mock_env[vendor], suite: ['host', 'full'], protocol: 'tap', timeout: 600,
    )
    test('sparse-mock-@0@-methods'.format(vendor), sparse['methods'],
      args: ['an_infinity_reaches_only_its_products', 'direct_serves_each_option'],
      depends: mock_names, env: mock_env[vendor] + {'DBCSR_ACC_JIT': 'wait'}, suite: ['host', 'full'], protocol: 'tap', timeout: 600,
    )
  endforeach
  test('sparse-mock-benchmark', python, args: [tap_py, files('test_benchmark.py'), 'OnTheMock'],
    depends: [acc_bench_sparse, mock_names, shared_module('cublas', 'fake_cublas.c')],
    env: mock_env['cuda'] + benchmark_settings + {'LD_LIBRARY_PATH': mock_folder + ':' + meson.current_build_dir()},
    suite: ['host'] + slow_if_sanitized, protocol: 'tap', timeout: 600,
  )
endif

if not have_fortran
  test('sparse-fortran', skip, args: 'there is no Fortran compiler', suite: 'cpu', protocol: 'tap')
  subdir_done()
endif
fortran_programs = {
  'TEST_MODULE': executable('module', 'module.f90', dependencies: dbcsr_acc_fortran_dep),
  'TEST_VALUES': executable('values', 'values.f90',
    link_args: [
      '-Wl,--wrap=c_dbcsr_acc_sparse_create,--wrap=c_dbcsr_acc_sparse_clone',
      '-Wl,--wrap=c_dbcsr_acc_sparse_destroy,--wrap=c_dbcsr_acc_product_abandon',
    ],
    dependencies: [dbcsr_acc_fortran_dep, dependency('openmp', language: 'fortran', required: false)],
  ),
  'TEST_ALGEBRA': executable('module_algebra', 'module_algebra.f90', dependencies: dbcsr_acc_fortran_dep),
  'TEST_EXAMPLE': purification_example,
  'TEST_HAMILTONIAN': water_matrices[0],
  'TEST_OVERLAP': water_matrices[1],
}
if meson.get_compiler('fortran').has_argument('-fdefault-integer-8')
  fortran_programs += {'TEST_INTEGER8': executable('module8', 'module.f90', fortran_module,
    fortran_args: '-fdefault-integer-8', dependencies: dbcsr_acc_dep,
  )}
endif
fortran_env = backend_env['cpu'] + sparse_settings
fortran_targets = []
foreach variable, program : fortran_programs
  fortran_env += {variable: program.full_path()}
  fortran_targets += program
endforeach
test('sparse-fortran', python, args: [tap_py, files('test_fortran.py')], depends: fortran_targets, env: fortran_env,
  suite: 'cpu', protocol: 'tap', timeout: 300,
)
