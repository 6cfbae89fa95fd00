/* The course of a run, the same for acc_bench_smm and acc_bench_trans. */
#pragma once

#include <stdbool.h>

/* Gives the exit status. */
int benchmark_main(int argc, char** argv, bool transposes, const char* usage);
