project('libdbcsr_acc', 'c',
  version: '0.3.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

fs = import('fs')
python = find_program('python3')
subdir('packaging/toolchain')

# meson puts CFLAGS and LDFLAGS after a project's arguments, but before a dependency's. So the flags that override the
# site's come with the system's libraries, and every target in C should use one of these.
libm = declare_dependency(dependencies: [cc.find_library('m', static: false), overrides])
libdl = declare_dependency(dependencies: [cc.find_library('dl', static: false), overrides])
threads = declare_dependency(dependencies: [dependency('threads'), overrides])
openmp = dependency('openmp', language: 'c', required: get_option('openmp'))
cpu_has_threads = not get_option('threads').disabled()

subdir('include')
subdir('kernels')
subdir('src')
if get_option('wheel')
  subdir('clients/python')
  subdir_done()
endif
subdir('bench')
subdir('tune')
subdir('clients')
subdir('examples')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
