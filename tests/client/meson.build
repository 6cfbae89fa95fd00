test('fortran module', python, args: [tap_py, files('test_module.py')], protocol: 'tap', suite: 'host')

clients = {'C_EXAMPLE': c_example}
if have_fortran
  clients += {
    'FORTRAN_EXAMPLE': fortran_example,
    'FORTRAN_BINDINGS': executable('bindings', 'bindings.f90', dependencies: dbcsr_acc_fortran_dep),
  }
endif
client_env = {'OMP_NUM_THREADS': '3', 'OMP_WAIT_POLICY': 'passive'}
client_programs = []
foreach variable, program : clients
  client_env += {variable: program.full_path()}
  client_programs += program
endforeach

run_clients = executable('programs', 'programs.c', dependencies: [harness_dep, dbcsr_acc_dep])
foreach backend : backends
  test('clients on ' + backend, run_clients,
    depends: client_programs,
    env: backend_env[backend] + client_env,
    protocol: 'tap',
    suite: backend,
    timeout: 120,
  )
endforeach

# nvcc would not link a sanitizer's runtime.
if get_option('b_sanitize') == 'none'
  test('cuda example', python, args: [tap_py, files('test_cuda_example.py')], depends: dbcsr_acc_shared,
    env: backend_env['cuda'] + {'TEST_LIBRARY': dbcsr_acc_shared.full_path()},
    protocol: 'tap', suite: 'cuda', timeout: 120,
  )
endif
