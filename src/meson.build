libxsmm = dependency('libxsmm', required: get_option('libxsmm'))

# From the bottom up: a layer includes only those before it.
layers = ['util', 'model', 'formats', 'backend', 'runtime', 'observe', 'plan', 'jit', 'dispatch', 'api']
sources = []
foreach layer : layers
  subdir(layer)
endforeach

# A static LIBXSMM goes inside our libraries. Version 1 refers to a BLAS that we never make it call.
libxsmm_archives = []
if libxsmm.found()
  foreach name : ['libxsmm.a', 'libxsmmnoblas.a']
    archive = libxsmm.get_variable('libdir') / name
    if import('fs').is_file(archive)
      libxsmm_archives += archive
    endif
  endforeach
endif
if libxsmm_archives.length() > 0
  libxsmm_archives += '-Wl,--wrap=putenv'
endif
libxsmm_link = libxsmm_archives.length() > 0 ? declare_dependency(link_args: libxsmm_archives) : libxsmm

nvtx_args = ['-idirafter', get_option('nvtx_include')]
have_nvtx = cc.has_header('nvtx3/nvToolsExt.h', args: nvtx_args, required: get_option('nvtx'))

config = configuration_data()
config.set10('HAVE_NVTX', have_nvtx)
config.set_quoted('LIBRARY_VERSION', meson.project_version())
config.set_quoted('LIBRARY_FEATURES', 'OpenMP @0@, LIBXSMM @1@, NVTX @2@'.format(
  openmp.found() ? 'yes' : 'no', libxsmm.found() ? libxsmm.version() : 'no', have_nvtx ? 'yes' : 'no'))
configure_file(output: 'build_config.h', configuration: config)

static_link_deps = [threads, libdl, libm, openmp, libxsmm_archives.length() > 0 ? [] : libxsmm]
internal_include = [include_directories('.'), public_include]
core = static_library('core', sources, kernel_texts,
  c_args: ['-fno-semantic-interposition', have_nvtx ? nvtx_args : []],
  include_directories: internal_include,
  dependencies: [threads, openmp, libxsmm.partial_dependency(compile_args: true, includes: true)],
  pic: true,
)
internal_dep = declare_dependency(
  link_with: core,
  include_directories: internal_include,
  dependencies: [libxsmm_link, static_link_deps],
)

exports = ['c_calculate_norms', 'c_dbcsr_acc_*', 'cuda_nvtx_*_cu', 'libsmm_acc_*']
exports_map = configure_file(input: 'exports.map.in', output: 'exports.map',
  configuration: {'EXPORTS': '; '.join(exports)},
)
# The library cannot be unloaded: it leaves exit handlers behind.
dbcsr_acc_shared = shared_library('dbcsr_acc',
  link_whole: core,
  link_args: ['-Wl,--version-script=' + meson.current_build_dir() / 'exports.map', '-Wl,-Bsymbolic', '-Wl,-z,nodelete'],
  link_depends: exports_map,
  dependencies: [libxsmm_link, static_link_deps],
  version: meson.project_version(),
  install: true,
)
dbcsr_acc_dep = declare_dependency(link_with: dbcsr_acc_shared, include_directories: public_include)

dbcsr_acc_static = custom_target('dbcsr_acc_static',
  input: core,
  output: 'libdbcsr_acc.a',
  command: [
    find_program('archive.sh'), '@OUTPUT@', ' '.join(exports), find_program('objcopy'), find_program('ar'),
    cc.cmd_array(), '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive', libxsmm_archives,
  ],
  install: true,
  install_dir: get_option('libdir'),
)
