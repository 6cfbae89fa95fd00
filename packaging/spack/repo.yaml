repo:
  namespace: dbcsr_acc
