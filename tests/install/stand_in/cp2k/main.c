#include <stdio.h>

int dbcsr_count_devices(void);

int main(void) { return printf("devices: %d\n", dbcsr_count_devices()) < 0; }
