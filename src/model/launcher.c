#include "model/launcher.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef enum { RANK, LOCAL_RANK, NRANKS, NFACTS } fact_t;

/* Slurm comes last, since mpirun inside a job hands down its stale values. */
static const char* const launchers[][NFACTS] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMIX_RANK", NULL, NULL},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
    {"PALS_RANKID", "PALS_LOCAL_RANKID", NULL},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
};

static int first_value(fact_t fact) {
  enum { MOST_DIGITS = 9 };
  for (int i = 0; i < COUNT_OF(launchers); i++) {
    const char* text = launchers[i][fact] ? getenv(launchers[i][fact]) : NULL;
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    if (digits > 0 && digits <= MOST_DIGITS && !text[digits]) return (int)strtol(text, NULL, 10);
  }
  return -1;
}

c_dbcsr_acc_ranks_t launcher_ranks(void) {
  return (c_dbcsr_acc_ranks_t){first_value(RANK), first_value(LOCAL_RANK), first_value(NRANKS)};
}
