/* The command line and environment of acc_bench_smm and acc_bench_trans. */
#pragma once

#include "arguments/options.h"

options_t read_command_line(int argc, char** argv, bool transposes, const char* usage);
