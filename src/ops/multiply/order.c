#include "ops/multiply/order.h"

#include "util/numbers.h"

enum { SAMPLE = 128 }; /* neighbouring entries from the middle */
_Static_assert(SAMPLE* MIXED_INTS * sizeof(int) <= PEEK_BYTES, "a sample must fit");

double mean_block_of_c(const batch_t* batch) {
  enum { PICKS = 32 };
  const double largest = (double)batch->dims.m * batch->dims.n;
  if (!batch->mixed) return largest;
  if (!batch->host_entries) return largest / 2;
  double sum = 0;
  for (int pick = 0; pick < PICKS; pick++) {
    const int* dims = batch->host_entries + (size_t)batch->size * pick / PICKS * batch->stride;
    sum += (double)dims[0] * dims[1];
  }
  return sum / PICKS;
}

bool order_matters(const batch_t* batch) {
  /* A large GPU adds this much to C in the time that one more launch and the sorting take. */
  static const double LEAST_BYTES = 24e6;
  /* Below this, copying the entries of a mixed batch takes the host longer than the updates take the device.
   */
  static const double LEAST_MIXED_BYTES = 100e6;
  enum { LEAST_ENTRIES = 2048 }; /* fewer leave each team a single entry, and so no run */
  if (batch->size < LEAST_ENTRIES) return false;
  /* With entries that are on the device already, the sorting cannot hide behind an earlier kernel. */
  if (batch->mixed && batch->device_entries) return false;
  const double bytes = batch->size * mean_block_of_c(batch) * (double)type_size(batch->type);
  return bytes >= (batch->mixed ? LEAST_MIXED_BYTES : LEAST_BYTES);
}

static entry_order_t judge(const int* offsets_into_c, int stride) {
  enum { SHORT_RUN = 3 };
  static const double SCATTERED_RUN = 1.5;
  int runs = 1, descents = 0;
  for (int i = 1; i < SAMPLE; i++) {
    const int previous = offsets_into_c[(i - 1) * stride], current = offsets_into_c[i * stride];
    runs += current != previous;
    descents += current < previous;
  }
  if (runs * SHORT_RUN <= SAMPLE) return ORDER_GROUPED;
  return descents > 0 && runs * SCATTERED_RUN > SAMPLE ? ORDER_SCATTERED : ORDER_SHORT_RUNS;
}

static size_t start_of_sample(const batch_t* batch) {
  return (size_t)(batch->size - SAMPLE) / 2 * batch->stride;
}

static int c_index(const batch_t* batch) { return (batch->mixed ? MIXED_INTS : UNIFORM_INTS) - 1; }

entry_order_t order_on_host(const batch_t* batch) {
  if (batch->size < SAMPLE) return ORDER_UNKNOWN;
  return judge(batch->host_entries + start_of_sample(batch) + c_index(batch), batch->stride);
}

entry_order_t order_on_device(workspace_t* workspace, const batch_t* batch) {
  /* A look holds up the stream for some microseconds. */
  static const double SECONDS_BETWEEN_LOOKS = 4e-3;
  if (batch->mixed) return ORDER_UNKNOWN;
  peek_notes_t* notes = workspace_peek_notes(workspace);
  const int* sample = workspace_peeked(workspace);
  if (sample) notes->conclusion = judge(sample + c_index(batch), UNIFORM_INTS);
  const double now = seconds_now();
  if (now >= notes->next_time) {
    workspace_peek(workspace, batch->device_entries + start_of_sample(batch),
                   SAMPLE * UNIFORM_INTS * sizeof(int));
    notes->next_time = now + SECONDS_BETWEEN_LOOKS;
  }
  return notes->conclusion;
}
