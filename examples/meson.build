c_example = executable('stack', 'stack.c', dependencies: dbcsr_acc_dep)
if have_fortran
  fortran_example = executable('block_sparse', 'block_sparse.f90',
    dependencies: [dbcsr_acc_fortran_dep, dependency('openmp', language: 'fortran', required: false)],
  )
  purification_example = executable('purification', 'purification.f90', dependencies: dbcsr_acc_fortran_dep)
endif

install_data('stack.c', 'batch.cu', 'block_sparse.f90', 'purification.f90', 'CMakeLists.txt',
  install_dir: get_option('datadir') / 'dbcsr_acc/examples',
)
