/* Prints the number of devices, which shows whose backend it has. With an argument, it is then killed. */
#include <dbcsr_acc.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char** argv) {
  (void)argv;
  int ndevices = 0;
  if (c_dbcsr_acc_get_ndevices(&ndevices)) return 1;
  printf("%d\n", ndevices);
  fflush(stdout);
  return argc > 1 ? raise(SIGKILL) : 0;
}
