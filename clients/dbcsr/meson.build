# The stand-in for dbcsr_multiply, for the DBCSR in dbcsr_prefix.
dbcsr_prefix = get_option('dbcsr_prefix')
have_stand_in = dbcsr_prefix != ''
if not have_stand_in
  subdir_done()
endif

dbcsr_library = ''
foreach file : ['libdbcsr.a', 'libdbcsr.so']
  foreach folder : ['lib64', 'lib']
    dbcsr_library = fs.is_file(dbcsr_prefix / folder / file) ? dbcsr_prefix / folder / file : dbcsr_library
  endforeach
endforeach
if not fs.is_absolute(dbcsr_prefix) or dbcsr_library == '' or not fs.is_file(dbcsr_prefix / 'include/dbcsr_api.mod')
  error('dbcsr_prefix must be the absolute path of an installed DBCSR, with include/dbcsr_api.mod and lib/libdbcsr.so or .a')
endif

add_languages('fortran', native: false)
dbcsr_modules = '-I' + dbcsr_prefix / 'include'
fortran = meson.get_compiler('fortran')
if fortran.get_id() != 'gcc' or not fortran.compiles('use dbcsr_api\nend', args: dbcsr_modules, name: 'dbcsr_api.mod')
  error('The stand-in needs a gfortran that reads the modules of this DBCSR: set FC to the one that built it.')
endif

describe_dbcsr = files('describe.py')
dbcsr_uses_mpi = run_command(python, describe_dbcsr, 'uses-mpi', dbcsr_library, check: true).stdout().strip() == 'true'
mpi = dependency('', required: false)
if dbcsr_uses_mpi
  mpi_compile_args = []
  mpi_link_args = []
  foreach flag : run_command(python, describe_dbcsr, 'mpi-flags', dbcsr_prefix, check: false).stdout().split('\n')
    mpi_compile_args += flag.startswith('-I') ? ['-isystem', flag.substring(2)] : []
    mpi_link_args += flag.startswith('-L') or flag.startswith('-l') ? flag : []
  endforeach
  mpi = declare_dependency(compile_args: mpi_compile_args, link_args: mpi_link_args)
  if mpi_link_args.length() == 0
    mpi = dependency('mpi', language: 'c')
  endif
endif
stand_in_deps = [dependency('openmp', language: 'c'), mpi, libm]

stand_in_core = static_library('stand_in_core',
  'adapter.f90', 'buffers.c', 'check.c', 'exchange.c', 'failure.c', 'one_device.c', 'pieces.c', 'policy.c', 'pooled.c', 'request.c', 'result.c', 'ring.c',
  'stand_in.c', 'statistics.c', 'summa.c', 'team.c',
  dbcsr_uses_mpi ? 'comm_mpi.c' : 'comm_serial.c',
  c_args: library_args,
  fortran_args: dbcsr_modules,
  include_directories: public_include,
  dependencies: stand_in_deps,
  pic: true,
)

# What the preloaded library loads at the first call. DBCSR's symbols are left to the program, which may hold them
# in any of its libraries.
stand_in_map = configure_file(input: '../../src/exports.map.in', output: 'stand_in.map',
  configuration: {'EXPORTS': 'dbcsr_acc_stand_in'},
)
stand_in_module = shared_module('dbcsr_acc_stand_in',
  link_whole: stand_in_core,
  link_args: ['-Wl,--version-script=' + meson.current_build_dir() / 'stand_in.map'],
  link_depends: stand_in_map,
  link_language: 'fortran',
  dependencies: [dbcsr_acc_dep, stand_in_deps],
  install: true,
  install_rpath: '$ORIGIN',
)

multiply_prefix = '__dbcsr_api_MOD_dbcsr_multiply_'
built_for = custom_target('built_for',
  input: stand_in_module,
  output: 'built_for.h',
  command: [python, describe_dbcsr, 'header', dbcsr_library, dbcsr_prefix, '@INPUT@', '@OUTPUT@'],
  depend_files: dbcsr_library,
)
multiply_shared = shared_library('dbcsr_acc_multiply', 'preload.c', built_for,
  c_args: library_args,
  dependencies: [dbcsr_acc_dep, threads, libdl],
  version: meson.project_version(),
  install: true,
  build_rpath: '$ORIGIN',
  install_rpath: '$ORIGIN',
)

# For a program that holds DBCSR itself.
wrap_core = static_library('wrap_core', 'wrap.c', c_args: library_args, include_directories: public_include, pic: true)
multiply_static = custom_target('dbcsr_acc_multiply_static',
  input: [wrap_core, stand_in_core],
  output: 'libdbcsr_acc_multiply.a',
  command: [
    archiver, '@OUTPUT@', '__wrap_' + multiply_prefix + '*',
    partial_link, '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive',
  ],
  install: true,
  install_dir: get_option('libdir'),
)
multiply_wrap_flags = []
foreach type : ['s', 'd', 'c', 'z']
  multiply_wrap_flags += '-Wl,--wrap=' + multiply_prefix + type
endforeach
