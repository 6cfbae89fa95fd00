workload = executable('workload', 'workload.c',
  include_directories: api_include, link_with: api_support, dependencies: [harness_dep, dbcsr_acc_dep],
)
verify = executable('verify', 'verify.c', dependencies: [harness_dep, internal_dep])
borrowed = executable('borrowed', 'borrowed.c', dependencies: [harness_dep, internal_dep])
test('observe-summary', executable('summary', 'summary.c', dependencies: [harness_dep, internal_dep]),
  env: backend_env['cpu'], suite: 'cpu', protocol: 'tap',
)
profiler = shared_library('roctx64', 'profiler.c', soversion: '4', c_args: have_nvtx ? nvtx_args + ['-DWITH_NVTX'] : [])
observe_env = {
  'TEST_BENCHMARK': meson.project_build_root() / 'bench' / 'acc_bench_smm',
  'TEST_NVTX': have_nvtx ? '1' : '',
  'TEST_PROFILER': profiler.full_path(),
  'TEST_WORKLOAD': workload.full_path(),
}

# Name, file, class, backend, further suites.
observe_runs = [
  ['folder', 'test_record.py', 'Folder', 'cpu', []],
  ['many-shapes', 'test_record.py', 'ManyShapes', 'cpu', ['full']],
  ['trace-file', 'test_trace.py', 'File', 'cpu', []],
  ['ncu', 'test_ranges.py', 'NsightCompute', 'cuda', ['full']],
]
foreach backend : backends
  foreach name : ['ranges', 'record', 'trace', 'verbose']
    observe_runs += [[name, 'test_@0@.py'.format(name), 'Backend', backend, []]]
  endforeach
  test('observe-@0@-check'.format(backend), verify,
    env: backend_env[backend], suite: backend, protocol: 'tap', timeout: 300,
  )
  test('observe-@0@-borrowed'.format(backend), borrowed,
    env: backend_env[backend], suite: backend, protocol: 'tap', timeout: 300,
  )
  # The check raises no false alarm on the black-box suite.
  foreach name : ['multiply', 'transpose', 'threads']
    test('observe-@0@-checked-@1@'.format(backend, name), api[name],
      env: backend_env[backend] + {'DBCSR_ACC_CHECK': '1'},
      suite: [backend, 'full'], protocol: 'tap', timeout: 900,
    )
  endforeach
endforeach
foreach vendor : have_mock ? ['cuda', 'hip'] : []
  test('observe-mock-@0@-borrowed'.format(vendor), borrowed,
    depends: mock_names, env: mock_env[vendor], suite: 'host', protocol: 'tap', timeout: 300,
  )
endforeach
test('observe-cpu-checked-types', api['multiply'], args: ['honours_max_kernel_dim', 'serves_random_mixed_stacks', 'finalizes'],
  env: backend_env['cpu'] + {'DBCSR_ACC_CHECK': '1'}, suite: 'cpu', protocol: 'tap', timeout: 300,
)

foreach run : observe_runs
  test('observe-@0@-@1@'.format(run[3], run[0]), python,
    args: [tap_py, files(run[1]), run[2]], depends: [workload, profiler, bench_programs],
    env: backend_env[run[3]] + observe_env, suite: [run[3]] + run[4], protocol: 'tap', timeout: 300,
  )
endforeach
