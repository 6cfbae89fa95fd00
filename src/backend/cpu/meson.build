sources += files(
  'kernels.c',
  'product.c',
  'runtime.c',
)
sources += files(libxsmm.found() ? 'libxsmm.c' : 'no_libxsmm.c')
