public_include = include_directories('.')
install_headers('dbcsr_acc.h', 'dbcsr_acc_ext.h', 'dbcsr_acc_sparse.h', 'dbcsr_acc_tools.h')
