embed = files('embed.py')
kernel_folders = {
  'common': ['prelude_cuda.h', 'prelude_amd.h', 'prelude_opencl.h', 'prelude_ptx.h', 'common.h', 'atomic.h'],
  'multiply': [
    'bulk.h', 'fragment.h', 'tile.h', 'shaped_slabs.h', 'shaped_load.h', 'shaped_update.h', 'shaped.cl',
    'forms.h', 'form.h', 'mixed.cl', 'regroup.cl',
  ],
  'blocks': ['bytes.cl', 'norms.cl', 'transpose.cl'],
  'sparse': [
    'layout.h', 'wide.h', 'lists.h', 'pattern.h', 'block_lists.h', 'values.h', 'squares.h', 'filter.h', 'pairs.h',
    'methods.h', 'stacks.h', 'direct.h', 'dense.h', 'dense_kernel.cl', 'combine.h', 'reduce.h',
    'rows.h', 'steps.cl',
  ],
}

# Each file becomes a string in the library: multiply/tile.h is text_of_tile.
kernel_files = []
foreach folder, names : kernel_folders
  foreach name : names
    kernel_files += folder / name
  endforeach
endforeach
kernel_texts = custom_target('kernel_texts',
  input: kernel_files,
  output: 'kernel_texts.c',
  command: [python, embed, '@OUTPUT@', 'text_of_', '@INPUT@'],
)
