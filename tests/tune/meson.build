tables = executable('tables', 'tables.c', dependencies: [harness_dep, internal_dep])
test('tune-tables', tables, env: test_env, suite: 'host', protocol: 'tap', timeout: 300)
test('tune-tables-long', tables, args: 'survives_mutations',
  env: test_env + {'FUZZ_RUNS': '500000'}, suite: ['host', 'full'], protocol: 'tap', timeout: 600,
)
foreach name : ['logic', 'schedule', 'costs']
  test('tune-' + name, python, args: [tap_py, files('test_@0@.py'.format(name))],
    env: {'PYTHONPATH': acc_tune.full_path()}, depends: acc_tune, suite: 'host', protocol: 'tap', timeout: 300,
  )
endforeach

tune_interface = executable('interface', 'interface.c', dependencies: [harness_dep, bench_parts_dep])
tune_costs = executable('costs', 'costs.c', dependencies: sparse_dep)

# Name, class, backend, suites.
tune_runs = [
  ['no-device', 'NoDevice', 'cpu', ['cpu']],
  ['faults', 'Faults', 'opencl', ['opencl']],
  ['hang', 'Hang', 'opencl', ['opencl', 'full']],
]
foreach backend : ['opencl', 'cuda', 'hip']
  tune_runs += [['program', 'Backend', backend, [backend]], ['refit', 'Refit', backend, [backend, 'full']]]
  test('tune-@0@-costs'.format(backend), tune_costs,
    env: backend_env[backend], suite: [backend] + slow_if_sanitized, protocol: 'tap', timeout: 300,
  )
  test('tune-@0@-interface'.format(backend), tune_interface,
    env: backend_env[backend], suite: backend, protocol: 'tap', timeout: 300,
  )
endforeach

# Python cannot load a library that was built with a sanitizer.
foreach run : get_option('b_sanitize') == 'none' ? tune_runs : []
  test('tune-@0@-@1@'.format(run[2], run[0]), python,
    args: [tap_py, files('test_program.py'), run[1]], depends: [acc_tune, bench_programs],
    env: backend_env[run[2]] + {'TEST_BUILD': meson.project_build_root()},
    suite: run[3], protocol: 'tap', timeout: 600,
  )
endforeach
