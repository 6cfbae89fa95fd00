# The modules are installed as source, so a Fortran compiler is needed only for the examples and the tests.
fortran_module = files('dbcsr_acc.f90', 'dbcsr_acc_sparse.f90')
install_headers(fortran_module)

# The Fortran compiler's sanitizer runtime need not be the C compiler's.
fortran_option = get_option('fortran').disable_auto_if(get_option('b_sanitize') != 'none')
have_fortran = add_languages('fortran', required: fortran_option, native: false)
if have_fortran
  dbcsr_acc_fortran_dep = declare_dependency(
    link_with: static_library('dbcsr_acc_fortran', fortran_module),
    dependencies: dbcsr_acc_dep,
  )
endif
