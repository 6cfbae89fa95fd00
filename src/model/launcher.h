/* What mpirun, mpiexec or srun tells a process through its environment. */
#pragma once

#include "dbcsr_acc_tools.h"

c_dbcsr_acc_ranks_t launcher_ranks(void);
