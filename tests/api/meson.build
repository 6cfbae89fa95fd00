# The black-box suite: the public headers only, once per backend.

api_support = static_library('api_support', 'fixture.c', 'generate.c', 'problem.c', 'blockwise.c', 'pipeline.c',
  include_directories: public_include,
  dependencies: harness_dep,
)
api_include = include_directories('.')
api = {}
foreach name : ['arguments', 'batch', 'endurance', 'huge', 'lifecycle', 'mixes', 'multiply', 'ordering',
                'reproducible', 'runtime', 'settings', 'small', 'sweep', 'threads', 'transpose']
  api += {name: executable(name, name + '.c', link_with: api_support, dependencies: [harness_dep, dbcsr_acc_dep])}
endforeach

# With no disk cache, a shape's first stack is sure to meet the generic kernel.
generic = {'DBCSR_ACC_JIT': 'background', 'DBCSR_ACC_CACHE': 'off'}
shaped = {'DBCSR_ACC_JIT': 'wait'}

# Name, program, settings. The longest come first.
quick_runs = [
  ['multiply-shaped', 'multiply', shaped],
  ['multiply-generic', 'multiply', generic],
  ['mixes', 'mixes', shaped],
  ['batch', 'batch', shaped],
  ['reproducible', 'reproducible', {'DBCSR_ACC_REPRODUCIBLE': '1'}],
  ['transpose-shaped', 'transpose', shaped],
  ['transpose-generic', 'transpose', generic],
  ['threads', 'threads', generic],
  ['runtime', 'runtime', shaped],
  ['ordering', 'ordering', {}],
  ['lifecycle', 'lifecycle', {}],
  ['arguments', 'arguments', {}],
]
full_runs = [
  ['sweep-shaped', 'sweep', shaped],
  ['sweep-generic', 'sweep', generic],
  ['small', 'small', shaped],
  ['mixes-generic', 'mixes', generic],
  ['batch-generic', 'batch', generic],
]

foreach backend : backends
  foreach run : quick_runs
    suites = [backend] + (run[1] in ['multiply', 'transpose'] ? single_threaded : [])
    test('api-@0@-@1@'.format(backend, run[0]), api[run[1]],
      env: backend_env[backend] + run[2], suite: suites, protocol: 'tap', timeout: 300,
    )
  endforeach
  foreach run : full_runs
    test('api-@0@-@1@'.format(backend, run[0]), api[run[1]],
      env: backend_env[backend] + run[2], suite: [backend, 'full'], protocol: 'tap', timeout: 1800,
    )
  endforeach
  foreach name : ['endurance', 'huge']
    test('api-@0@-@1@'.format(backend, name), api[name],
      env: backend_env[backend], suite: [backend, 'full'], protocol: 'tap', timeout: 1800, is_parallel: false,
    )
  endforeach
endforeach

test('api-settings', api['settings'], env: test_env, suite: 'host', protocol: 'tap')

foreach checker : [['oclgrind', 'Oclgrind', 'opencl'], ['compute-sanitizer', 'ComputeSanitizer', 'cuda']]
  test(checker[0], python, args: [tap_py, files('checkers.py'), checker[1]], depends: api['small'],
    env: backend_env[checker[2]] + {'TEST_PROGRAM': api['small'].full_path()},
    suite: [checker[2], 'full'], protocol: 'tap', timeout: 900,
  )
endforeach
