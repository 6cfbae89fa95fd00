/* Stands in for DBCSR's own backend. */
#include <dbcsr_acc.h>

int c_dbcsr_acc_get_ndevices(int* ndevices) {
  *ndevices = 99;
  return 0;
}
