parsers = {}
foreach name : ['text', 'stack_file']
  parsers += {name: executable(name, name + '.c', dependencies: [harness_dep, internal_dep])}
  test('parser-' + name, parsers[name], env: test_env, suite: 'host', protocol: 'tap')
endforeach
test('parser-stack_file-long', parsers['stack_file'], args: 'survives_mutations',
  env: test_env + {'FUZZ_RUNS': '1000000'}, suite: ['host', 'full'], protocol: 'tap', timeout: 600,
)
