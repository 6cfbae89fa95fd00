unpack = {
  'command': [find_program('xz'), '--decompress', '--stdout', '@INPUT@'],
  'output': '@BASENAME@', 'capture': true, 'install': true,
}
shipped_stacks = []
suite_stacks = []
foreach name : ['amorph-13x13x13', 'amorph-13x5x13', 'amorph-5x5x5', 'kinds6-mixed', 'md-32x22x32',
                'md-9x9x9', 'rihfx-5x13x180', 'sparse-23x23x23', 'tio2-26x26x26', 'water-23x23x23',
                'xtb-2x4x2', 'xtb-mixed']
  shipped_stacks += '{SET_NONE,"@0@.txt"}'.format(name)
  suite_stacks += custom_target(name, input: name + '.txt.xz', install_dir: stacks_dir, kwargs: unpack)
endforeach

subdir('cp2k')
subdir('unsorted')
subdir('dbm')
