#include "run/benchmark.h"

static const char usage[] =
    "Usage: acc_bench_trans [OPTION...] [nrepeat [stack [M N | MxN [offset]]]]\n"
    "Checks and times the transposition of blocks in place. 0 selects a default: 3 30000 23 M 0.\n"
    "\n"
    "Instead of those arguments, either of these gives a table:\n"
    "  --suite            square blocks of 5, 13, 23 and 32\n"
    "  --shapes LIST      such as 13x5,23x23@150,float:8x8\n"
    "\n"
    "Options:\n"
    "  --against LIB.so   run the same work on another library with this interface, and compare\n"
    "  --type TYPE        float, double (default), cfloat or cdouble\n"
    "  --threads T        T threads, each with its own stream and blocks\n"
    "  --json             print JSON\n"
    "  --help\n"
    "\n"
    "Environment: DBCSR_ACC_BACKEND, DEVICE, CHECK (0: do not validate).\n"
    "Exit status: 1 if a result is wrong or missing, 2 if the run is refused, 3 if the peer's is wrong.\n";

int main(int argc, char** argv) { return benchmark_main(argc, argv, true, usage); }
