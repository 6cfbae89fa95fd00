foreach name : ['unsorted-amorph-13x13x13', 'unsorted-amorph-5x5x5', 'unsorted-cp2k-md-22x32x22',
                'unsorted-md-32x22x32', 'unsorted-water-23x23x23']
  shipped_stacks += '{SET_UNSORTED,"unsorted/@0@.txt"}'.format(name)
  suite_stacks += custom_target(name, input: name + '.txt.xz', install_dir: stacks_dir / 'unsorted', kwargs: unpack)
endforeach
