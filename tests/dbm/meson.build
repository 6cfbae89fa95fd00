# On the mock: batches, and libdbcsr_acc_dbm as stand-ins for CP2K call it.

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
  stand_ins += shared_module('cp2k_' + name, 'cp2k.c',
    c_args: [flags, '-fvisibility=default'],
    dependencies: libdl,
    override_options: ['b_sanitize=none'], # UBSan would object to the old lists of arguments
  )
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

foreign = executable('foreign', 'foreign.c', dependencies: [on_the_mock, dbcsr_acc_dep])
on_foreign_streams = [
  'streams_come_and_go_on_two_devices', 'many_streams_are_busy_at_once', 'the_null_stream_is_of_the_current_device',
  'a_destroyed_stream_is_refused', 'new_streams_need_no_new_memory', 'finalize_leaves_nothing',
]
mixes = [
  'serves_one_outlier_among_small_entries', 'serves_dimensions_around_the_compact_format',
  'ignores_understated_maxima', 'adds_to_overlapping_blocks',
]
options = ['takes_every_option_in_a_mixed_batch', 'takes_some_options_in_a_uniform_batch', 'skips_empty_entries']
reproducible = ['short_stacks', 'overlapping_blocks_get_the_right_sums']

# Name, program, cases, settings, and the vendors for which it is quick. Other cases would take the emulation too long.
foreach run : [
  ['foreign', foreign, on_foreign_streams, shaped, ['cuda', 'hip']],
  ['regrouping', foreign, 'regroups_and_then_allocates_nothing', shaped, ['cuda']],
  ['subnormals', api['mixes'], 'keeps_subnormal_floats', shaped, ['cuda']],
  ['complex-subnormals', api['mixes'], 'keeps_subnormal_complex_floats', shaped, []],
  ['mixes', api['mixes'], mixes, shaped, ['cuda']],
  ['options', api['batch'], options, shaped, []],
  ['reproducible', api['reproducible'], reproducible, {'DBCSR_ACC_REPRODUCIBLE': '1'}, ['cuda']],
]
  foreach vendor : ['cuda', 'hip']
    test('mock-@0@-@1@'.format(vendor, run[0]), run[1], args: run[2], depends: mock_names,
      env: mock_env[vendor] + run[3], suite: ['host'] + (vendor in run[4] ? slow_if_sanitized : ['full']),
      protocol: 'tap', timeout: 900,
    )
  endforeach
endforeach
