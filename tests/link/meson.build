test('link-symbols', python, args: [tap_py, files('symbols.py')], depends: [dbcsr_acc_shared, dbcsr_acc_static],
  env: {'TEST_SHARED_LIBRARY': dbcsr_acc_shared.full_path(), 'TEST_STATIC_LIBRARY': dbcsr_acc_static.full_path()},
  suite: 'host', protocol: 'tap',
)

build_env = test_env + {
  'TEST_BUILD': meson.project_build_root(),
  'TEST_IEEE_ARGS': ' '.join(ieee_args),
  'TEST_STATIC_LIBS': ' '.join(static_libs),
}
# A sanitized library needs a host of the same kind.
if get_option('b_sanitize') == 'none'
  test('link-compilers', python, args: [tap_py, files('compilers.py')], depends: [dbcsr_acc_shared, dbcsr_acc_static],
    env: build_env + {'DBCSR_ACC_BACKEND': 'cpu'}, suite: 'host', protocol: 'tap', timeout: 120,
  )
endif
test('link-setup', python, args: [tap_py, files('setups.py')], suite: 'full', protocol: 'tap', timeout: 600)

if have_mock
  test('link-nan-kernel', executable('nan_kernel', 'nan_kernel.c', dependencies: [on_the_mock, dbcsr_acc_dep]),
    depends: mock_names, env: mock_env['cuda'], suite: 'host', protocol: 'tap', timeout: 120,
  )
endif

host_blas = dependency('blas', 'openblas', required: false)
foreach kind, ours : {'shared': dbcsr_acc_shared, 'static': dbcsr_acc_static}
  if libxsmm.found() and host_blas.found()
    host = executable('host-' + kind, 'host.c',
      include_directories: [public_include, api_include],
      link_with: [api_support, ours],
      dependencies: [harness_dep, libxsmm, host_blas, static_link_deps],
    )
    test('link-host-' + kind, host, env: backend_env['cpu'], suite: 'host', protocol: 'tap')
  else
    test('link-host-' + kind, skip, args: 'the host needs LIBXSMM and a BLAS', suite: 'host', protocol: 'tap')
  endif
endforeach
