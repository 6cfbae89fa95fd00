# The Fortran compiler's sanitizer runtime need not be the C compiler's.
fortran_option = get_option('fortran').disable_auto_if(get_option('b_sanitize') != 'none')
have_fortran = add_languages('fortran', required: fortran_option, native: false)
if have_fortran
  dbcsr_acc_fortran_dep = declare_dependency(
    link_with: static_library('dbcsr_acc_fortran', fortran_module),
    dependencies: dbcsr_acc_dep,
  )
endif

c_example = executable('stack', 'stack.c', dependencies: dbcsr_acc_dep)
if have_fortran
  fortran_example = executable('block_sparse', 'block_sparse.f90',
    dependencies: [dbcsr_acc_fortran_dep, dependency('openmp', language: 'fortran', required: false)],
  )
  purification_example = executable('purification', 'purification.f90', dependencies: dbcsr_acc_fortran_dep)
endif

water_matrices = []
foreach name : ['H', 'S']
  water_matrices += custom_target(input: 'water32-@0@.mtx.xz'.format(name),
    install_dir: get_option('datadir') / 'dbcsr_acc/examples', kwargs: unpack,
  )
endforeach

# The Fortran example reads the unpacked matrices, and the Python one the packed.
install_data('stack.c', 'batch.cu', 'block_sparse.f90', 'purification.f90', 'CMakeLists.txt',
  'purification.py', 'water32-H.mtx.xz', 'water32-S.mtx.xz',
  install_dir: get_option('datadir') / 'dbcsr_acc/examples',
)
