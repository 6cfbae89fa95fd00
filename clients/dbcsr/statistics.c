#include "statistics.h"

#include "dbcsr_acc_tools.h"
#include "say.h"

#include <omp.h>
#include <stdlib.h>

static const char* const phase_names[NPHASES] = {[PHASE_START] = "starting the device",
                                                 [PHASE_WAIT] = "waiting for the other ranks",
                                                 [PHASE_READ] = "reading DBCSR's index",
                                                 [PHASE_EXCHANGE] = "exchanging panels between devices",
                                                 [PHASE_UPLOAD] = "copying to the device",
                                                 [PHASE_IMPORT] = "building the matrices there",
                                                 [PHASE_MULTIPLY] = "multiplying",
                                                 [PHASE_SORT] = "sorting the result by rank",
                                                 [PHASE_DOWNLOAD] = "copying from the device",
                                                 [PHASE_STORE] = "writing DBCSR's index",
                                                 [PHASE_CHECK] = "DBCSR_ACC_CHECK",
                                                 [PHASE_DBCSR] = "DBCSR"};

enum { MOST_FATES = 16 };

/* The calls that were taken come first. */
static struct {
  const char* reason;
  long long calls;
  double seconds;
} fates[MOST_FATES];

static double phases[NPHASES], of_call[NPHASES], lap_began;

/* Of this rank in the running call, and of all ranks in all calls that were taken. */
enum { FLOPS, SENT, SENT_AWAY, NSUMS };
static double own[NSUMS], sums[NSUMS];
static long long calls_in_slabs;
static int world_rank = -1;

static void print(void) {
  fprintf(stderr, "dbcsr_acc: dbcsr_multiply on rank %d\n%-52s %9s %10s\n", world_rank, "", "calls",
          "seconds");
  fprintf(stderr, "%-52s %9lld %10.3f   %.3g GFLOP/s\n", "taken", fates[0].calls, fates[0].seconds,
          fates[0].calls ? 1e-9 * sums[FLOPS] / fates[0].seconds : 0);
  for (int phase = 0; phase < NPHASES; phase++)
    if (phases[phase] > 0) fprintf(stderr, "  %-60s %10.3f\n", phase_names[phase], phases[phase]);
  if (calls_in_slabs) fprintf(stderr, "  %-50s %9lld\n", "cut into slabs", calls_in_slabs);
  if (sums[SENT] > 0)
    fprintf(stderr, "  all ranks sent %.0f bytes, and %.0f of them to other nodes\n", sums[SENT],
            sums[SENT_AWAY]);
  for (int i = 1; i < MOST_FATES && fates[i].reason; i++)
    fprintf(stderr, "left: %-46s %9lld %10.3f\n", fates[i].reason, fates[i].calls, fates[i].seconds);
}

void statistics_begin_call(void) {
  for (int phase = 0; phase < NPHASES; phase++) of_call[phase] = 0;
  for (int i = 0; i < NSUMS; i++) own[i] = 0;
  lap_began = omp_get_wtime();
}

void statistics_lap(phase_t phase) {
  const double now = omp_get_wtime();
  of_call[phase] += now - lap_began;
  lap_began = now;
}

void statistics_count_sent(size_t bytes, bool leaves_node) {
  own[SENT] += (double)bytes;
  own[SENT_AWAY] += leaves_node ? (double)bytes : 0;
}

double statistics_sum_up(comm_t comm, double flops, int nslabs) {
  own[FLOPS] = flops;
  comm_sum(comm, own, NSUMS);
  for (int i = 0; i < NSUMS; i++) sums[i] += own[i];
  calls_in_slabs += nslabs > 1;
  return own[FLOPS];
}

static void tell_of_call(const request_t* request, const char* reason, double seconds) {
  char text[256];
  int length = snprintf(text, sizeof text, "%s%s", reason ? "left: " : "taken:", reason ? reason : "");
  for (int phase = PHASE_START; !reason && phase <= PHASE_STORE; phase++)
    length += snprintf(text + length, sizeof text - length, " %.2f", 1e3 * of_call[phase]);
  SAY("dbcsr_multiply %c%c %dx%dx%d, symmetries %c%c%c, %.2f ms, %s", request->options.transa,
      request->options.transb, request->m, request->n, request->k, request->a.symmetry, request->b.symmetry,
      request->c.symmetry, 1e3 * seconds, text);
}

void statistics_end_call(const request_t* request, const char* reason) {
  const int verbose = c_dbcsr_acc_get_setting(DBCSR_ACC_SETTING_VERBOSE);
  if (verbose <= 0) return;
  if (world_rank < 0 && ((world_rank = comm_world_rank()) == 0 || verbose > 1)) atexit(print);
  /* A call that started the device may still be left, but the start serves those that are taken. */
  if (reason) {
    phases[PHASE_START] += of_call[PHASE_START];
    fates[0].seconds += of_call[PHASE_START];
    of_call[PHASE_START] = 0;
  }
  double seconds = 0;
  for (int phase = 0; phase < NPHASES; phase++) {
    seconds += of_call[phase];
    if (!reason) phases[phase] += of_call[phase];
  }
  int fate = reason != NULL;
  while (fate > 0 && fate < MOST_FATES - 1 && fates[fate].reason && fates[fate].reason != reason) fate++;
  fates[fate].reason = reason;
  fates[fate].calls++;
  fates[fate].seconds += seconds;
  if (verbose > 1 && request->comm.rank == 0) tell_of_call(request, reason, seconds);
}
