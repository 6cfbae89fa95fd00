/* Shares a batch among threads. C is cut into ranges, and each thread runs the products that lie wholly in
 * its range, in the batch's order. So no update needs a lock, and every element gets its terms in the same
 * order on any number of threads. Only blocks that overlap others can lie across a cut; they come last. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "model/settings.h"
#include "util/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  ENTRY_FLOPS = 200, /* what an entry costs besides its arithmetic */
  SAMPLES_PER_THREAD = 64,
  PICKED_AT_ONCE = 256,
};

typedef struct {
  const batch_t* batch;
  int count;
  int64_t cuts[POOL_MOST_THREADS + 1]; /* share i has the elements from cuts[i] up to cuts[i + 1] */
  atomic_bool any_across;
} shares_t;

typedef struct {
  int c;
  float flops;
} sample_t;

_Static_assert(sizeof(sample_t) * SAMPLES_PER_THREAD * POOL_MOST_THREADS <= POOL_SCRATCH_BYTES,
               "the samples must fit a thread's scratch");

/* Takes `count` entries at even distances, and gives the sum of their flops. */
static double take_samples(const batch_t* batch, int count, sample_t* samples) {
  double total = 0;
  for (int i = 0; i < count; i++) {
    const product_t product = batch_product(batch, (int)((int64_t)i * batch->size / count));
    const double flops = ENTRY_FLOPS + product_flops(batch->type, product.m, product.n, product.k);
    samples[i] = (sample_t){product_is_empty(&product) ? 0 : product.c, (float)flops};
    total += flops;
  }
  return total;
}

static int by_c(const void* left, const void* right) {
  const int first = ((const sample_t*)left)->c, second = ((const sample_t*)right)->c;
  return (first > second) - (first < second);
}

/* Cuts where blocks begin, into shares of about equal work. */
static void cut(shares_t* shares, int threads, sample_t* samples) {
  const int count = min_int(shares->batch->size, SAMPLES_PER_THREAD * threads);
  const double share_flops = take_samples(shares->batch, count, samples) / threads;
  qsort(samples, count, sizeof *samples, by_c);
  shares->cuts[0] = 0;
  shares->count = 1;
  double before = 0;
  for (int i = 1; i < count && shares->count < threads; i++) {
    before += samples[i - 1].flops;
    if (samples[i].c != samples[i - 1].c && before + samples[i].flops / 2 >= share_flops * shares->count)
      shares->cuts[shares->count++] = samples[i].c;
  }
  shares->cuts[shares->count] = INT64_MAX;
}

static inline int64_t end_of_c(const product_t* product) {
  return product->c + (int64_t)product->m * product->n;
}

static bool lies_across(const shares_t* shares, const product_t* product) {
  if (product_is_empty(product)) return false;
  const int64_t* next_cut = shares->cuts + 1;
  while (*next_cut <= product->c) next_cut++;
  return end_of_c(product) > *next_cut;
}

/* Gives the index of the first such product from `start` on, or else the size of the batch. */
static int next_across(const shares_t* shares, int start) {
  for (int i = start; i < shares->batch->size; i++) {
    const product_t product = batch_product(shares->batch, i);
    if (lies_across(shares, &product)) return i;
  }
  return shares->batch->size;
}

/* A mispredicted branch costs more than a tiny product, so entries are picked without one. */
static inline __attribute__((always_inline)) void pick_and_run(shares_t* shares, int share, bool mixed,
                                                               void* scratch) {
  const batch_t batch = *shares->batch;
  const int64_t low = shares->cuts[share], high = shares->cuts[share + 1];
  int entries[PICKED_AT_ONCE * MIXED_INTS];
  const size_t ints = mixed ? MIXED_INTS : UNIFORM_INTS;
  batch_t picked = batch;
  picked.host_entries = entries;
  picked.stride = (int)ints;
  bool any_across = false;
  for (int i = 0; i < batch.size;) {
    int count = 0;
    for (; i < batch.size && count < PICKED_AT_ONCE; i++) {
      const product_t product = batch_product(&batch, i);
      const bool begins_here = (product.c >= low) & (product.c < high),
                 ends_here = end_of_c(&product) <= high;
      memcpy(entries + count * ints, batch.host_entries + (size_t)i * batch.stride, ints * sizeof(int));
      count += begins_here & ends_here;
      any_across |= begins_here & !ends_here;
    }
    picked.size = count;
    products_run(&picked, scratch);
  }
  if (any_across) shares->any_across = true;
}

static void run_share(void* shared, int share, void* scratch) {
  shares_t* shares = shared;
  if (shares->batch->mixed)
    pick_and_run(shares, share, true, scratch);
  else
    pick_and_run(shares, share, false, scratch);
}

static void run_those_across(const shares_t* shares, void* scratch) {
  const batch_t* batch = shares->batch;
  batch_t single = *batch;
  single.size = 1;
  for (int i = next_across(shares, 0); i < batch->size; i = next_across(shares, i + 1)) {
    single.host_entries = batch->host_entries + (size_t)i * batch->stride;
    products_run(&single, scratch);
  }
}

/* Whether ranges of C serve better than the products in turn, of which a large one is shared by panels. */
static bool plan(shares_t* shares, void* scratch) {
  static const double FLOPS_FOR_PANELS = 1e8;
  const batch_t* batch = shares->batch;
  const int sampled = min_int(batch->size, SAMPLES_PER_THREAD);
  const double mean_flops = take_samples(batch, sampled, scratch) / sampled;
  const int threads = pool_threads_for(mean_flops * batch->size);
  if (threads == 1) return false;
  cut(shares, threads, scratch);
  if (shares->count == 1 || (2 * shares->count <= threads && mean_flops >= FLOPS_FOR_PANELS)) return false;
  /* Which products would come last depends on the number of threads. */
  return !settings()->reproducible || next_across(shares, 0) == batch->size;
}

void batch_run(const batch_t* batch, void* scratch) {
  shares_t shares = {.batch = batch};
  if (batch->size < 2 || !plan(&shares, scratch)) {
    products_run(batch, scratch);
    return;
  }
  pool_for(shares.count, shares.count, run_share, &shares, scratch);
  if (shares.any_across) run_those_across(&shares, scratch);
}
