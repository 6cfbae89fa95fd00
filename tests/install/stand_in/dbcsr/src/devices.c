int c_dbcsr_acc_get_ndevices(int* ndevices);

int dbcsr_count_devices(void) {
  int ndevices = 0;
#if defined(__DBCSR_ACC)
  c_dbcsr_acc_get_ndevices(&ndevices);
#endif
  return ndevices;
}
