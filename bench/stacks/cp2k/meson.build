foreach name : ['cp2k-amorph-13x13x13', 'cp2k-md-22x32x22', 'cp2k-md-9x32x9', 'cp2k-tio2-26x26x13',
                'cp2k-water-23x23x23', 'cp2k-xtb-4x2x2']
  shipped_stacks += '{SET_CP2K,"cp2k/@0@.txt"}'.format(name)
  suite_stacks += custom_target(name, input: name + '.txt.xz', install_dir: stacks_dir / 'cp2k', kwargs: unpack)
endforeach
