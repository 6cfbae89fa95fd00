embed = files('embed.py')
kernel_texts = custom_target('kernel_texts',
  input: [
    'prelude_cuda.h', 'prelude_amd.h', 'prelude_opencl.h', 'prelude_ptx.h', 'common.h',
    'atomic.h', 'bulk.h', 'fragment.h', 'tile.h',
    'shaped_slabs.h', 'shaped_load.h', 'shaped_update.h', 'shaped.cl',
    'forms.h', 'form.h', 'mixed.cl',
    'sparse_types.h', 'sparse_lists.h', 'sparse_matrix.h', 'sparse_products.h', 'sparse.cl',
    'bytes.cl', 'norms.cl', 'regroup.cl', 'transpose.cl',
  ],
  output: 'kernel_texts.c',
  command: [python, embed, '@OUTPUT@', 'text_of_', '@INPUT@'],
)
