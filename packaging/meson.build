# Every path in these files is relative to the file, so an installation can be moved.
libdir_to_includedir = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('includedir'), get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()

static_libs = ['-pthread', '-ldl', '-lm']
if libxsmm_rpath != ''
  static_libs += [libxsmm_shared, '-Wl,-rpath,' + libxsmm_rpath]
endif

package = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'LIBDIR_TO_INCLUDEDIR': libdir_to_includedir,
  'STATIC_LIBS': ' '.join(static_libs),
}

# pkg-config --static cannot make the linker prefer the archive, so the archive has a file of its own.
foreach name, libs : {
  'dbcsr_acc': '-L${libdir} -ldbcsr_acc',
  'dbcsr_acc-static': '${libdir}/libdbcsr_acc.a ' + package['STATIC_LIBS'],
}
  configure_file(input: 'dbcsr_acc.pc.in', output: name + '.pc',
    configuration: package + {'NAME': name, 'LIBS': libs},
    install_dir: get_option('libdir') / 'pkgconfig',
  )
endforeach

foreach file : ['dbcsr_acc-config.cmake', 'dbcsr_acc-config-version.cmake']
  configure_file(input: file + '.in', output: file,
    format: 'cmake@',
    configuration: package,
    install_dir: get_option('libdir') / 'cmake/dbcsr_acc',
  )
endforeach
