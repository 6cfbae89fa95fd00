# Whole sparse products, once per backend and on the mock of the drivers.

sparse_dep = declare_dependency(
  link_with: static_library('sparse_dense', 'dense.c', include_directories: public_include, dependencies: harness_dep),
  dependencies: [harness_dep, dbcsr_acc_dep],
)
sparse_products = executable('products', 'products.c', dependencies: sparse_dep)
sparse_refusals = executable('refusals', 'refusals.c', dependencies: sparse_dep)

foreach backend : backends
  foreach name, program : {'products': sparse_products, 'refusals': sparse_refusals}
    test('sparse-@0@-@1@'.format(backend, name), program,
      env: backend_env[backend], suite: backend, protocol: 'tap', timeout: 300,
    )
  endforeach
endforeach

if have_mock
  test('sparse-mock-cuda', executable('on_mock', 'on_mock.c', dependencies: [sparse_dep, mock_dep]),
    depends: mock_names, env: mock_env['cuda'], suite: ['host'] + slow_if_sanitized, protocol: 'tap', timeout: 300,
  )
  foreach vendor : ['cuda', 'hip']
    test('sparse-mock-@0@-products'.format(vendor), sparse_products, args: 'a_few_random_products',
      depends: mock_names, env: mock_env[vendor], suite: ['host', 'full'], protocol: 'tap', timeout: 600,
    )
  endforeach
endif

sparse_programs = {
  'TEST_BENCHMARK': acc_bench_sparse,
  'TEST_SPOILER': shared_module('spoiler', 'spoiler.c', include_directories: public_include, dependencies: libdl,
    override_options: ['b_sanitize=none'],
  ),
}
if have_fortran
  sparse_programs += {
    'TEST_MODULE': executable('module', 'module.f90', dependencies: dbcsr_acc_fortran_dep),
    'TEST_EXAMPLE': purification_example,
  }
endif
sparse_env = backend_env['cpu'] + {'ASAN_OPTIONS': 'verify_asan_link_order=0', 'OMP_WAIT_POLICY': 'passive'}
sparse_targets = []
foreach variable, program : sparse_programs
  sparse_env += {variable: program.full_path()}
  sparse_targets += program
endforeach
test('sparse-programs', python, args: [tap_py, files('test_programs.py')], depends: sparse_targets, env: sparse_env,
  suite: ['cpu'] + slow_if_sanitized, protocol: 'tap', timeout: 600,
)
