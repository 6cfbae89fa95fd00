# libdbcsr_acc_dbm, called by stand-ins for CP2K on the mock.

if not have_mock
  test('dbm', skip, args: 'the mock of the drivers needs g++', suite: 'host', protocol: 'tap')
  subdir_done()
endif

stand_ins = []
foreach name, flags : {
  '2023_1': ['-DRELEASE=20231'],
  '2024_2': ['-DRELEASE=20242'],
  '2025_2': ['-DRELEASE=20252'],
  'opencl': ['-DRELEASE=20252', '-DOPENCL'],
  'no_kernel': ['-DRELEASE=20252', '-DNO_KERNEL'],
}
  stand_ins += shared_module('cp2k_' + name, 'cp2k.c', c_args: [flags, '-fvisibility=default'], dependencies: libdl)
endforeach

# A library that the program needs precedes those that it opens, as a preloaded one does.
dbm_hosts = executable('hosts', 'hosts.c',
  c_args: '-DSTAND_INS="@0@"'.format(meson.current_build_dir()),
  link_with: dbm_shared,
  dependencies: [on_the_mock, dbcsr_acc_dep, libdl],
)
foreach vendor : ['cuda', 'hip']
  test('mock-@0@-dbm'.format(vendor), dbm_hosts, depends: [mock_names, stand_ins],
    env: mock_env[vendor], suite: 'host', protocol: 'tap', timeout: 300,
  )
endforeach
