foreach name : ['dbm-gw-a', 'dbm-rihfx-a', 'dbm-rihfx-b', 'dbm-rpa-b']
  shipped_stacks += '{SET_DBM,"dbm/@0@.txt"}'.format(name)
  suite_stacks += custom_target(name, input: name + '.txt.xz', install_dir: stacks_dir / 'dbm', kwargs: unpack)
endforeach
