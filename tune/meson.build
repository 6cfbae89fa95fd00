tuner_modules = files(
  'acc_tune/__init__.py', 'acc_tune/cli.py', 'acc_tune/costs.py', 'acc_tune/journal.py', 'acc_tune/library.py',
  'acc_tune/pool.py', 'acc_tune/report.py', 'acc_tune/search.py', 'acc_tune/shards.py', 'acc_tune/squares.py',
  'acc_tune/table.py', 'acc_tune/tuner.py', 'acc_tune/worker.py', 'acc_tune/workloads.py',
)

# One file, which finds its two libraries relative to itself: installed, or else in the build folder.
library_file = 'libdbcsr_acc.so.' + meson.project_version()
shapes_file = 'libacc_tune_shapes.so'
tuner_main = configure_file(input: 'main.py.in', output: '__main__.py', configuration: {
  'INSTALLED_LIBRARY': from_bindir['library'] / library_file,
  'BUILT_LIBRARY': '../src' / library_file,
  'INSTALLED_SHAPES': from_bindir['library'] / 'dbcsr_acc' / shapes_file,
  'BUILT_SHAPES': '../bench' / shapes_file,
})

# zipapp takes a folder. Fixed dates make the same archive from the same sources. Of the Python package it holds only
# the binding, so it needs neither NumPy nor SciPy.
pack = ' && '.join([
  'python=$1 output=$2 folder=$3 main=$4 binding=$5', 'shift 5',
  'rm -rf "$folder"', 'mkdir -p "$folder/acc_tune" "$folder/dbcsr_acc"', 'cp "$main" "$folder"',
  'cp "$@" "$folder/acc_tune"', 'cp "$binding" "$folder/dbcsr_acc"', 'touch "$folder/dbcsr_acc/__init__.py"',
  'find "$folder" -exec touch -t 200001010000 {} +',
  '"$python" -m zipapp "$folder" --output "$output" --python "/usr/bin/env python3"', 'chmod 755 "$output"',
])
acc_tune = custom_target('acc_tune',
  input: [tuner_main, '../clients/python/dbcsr_acc/binding.py', tuner_modules],
  output: 'acc_tune',
  command: ['sh', '-c', pack, 'sh', python, '@OUTPUT@', '@PRIVATE_DIR@', '@INPUT@'],
  depends: [dbcsr_acc_shared, tuner_shapes],
  install: true, install_dir: get_option('bindir'),
)
