# Another program cannot preload a library that was built with a sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# A program that calls the backend of its own DBCSR: in a shared library, or inside itself.
own_backend = shared_library('own_backend', 'own_backend.c', include_directories: public_include)
hosts = {
  'TEST_SHARED_HOST': executable('shared_host', 'host.c', include_directories: public_include, link_with: own_backend),
  'TEST_STATIC_HOST': executable('static_host', 'host.c', 'own_backend.c', include_directories: public_include),
}
launcher_env = {'TEST_ACC_RUN': acc_run.full_path(), 'TEST_LIBRARY': dbcsr_acc_shared.full_path()}
launcher_programs = [acc_run]
foreach variable, program : hosts
  launcher_env += {variable: program.full_path()}
  launcher_programs += program
endforeach

test('launcher', python, args: [tap_py, files('test_acc_run.py')], depends: launcher_programs,
  env: backend_env['cpu'] + launcher_env, suite: 'host', protocol: 'tap', timeout: 120,
)
