/* A library of the host that looks for devices as soon as it is loaded. */
#include "dbcsr_acc.h"

int plugin_devices;

__attribute__((constructor)) static void count_devices(void) { c_dbcsr_acc_get_ndevices(&plugin_devices); }
