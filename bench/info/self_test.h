#pragma once

/* Checks every kind of kernel on every device of the selected backend, and gives the exit status. */
int self_test(void);
