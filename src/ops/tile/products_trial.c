#include "ops/tile/products_trial.h"

#include "model/reference.h"
#include "util/numbers.h"

#include <float.h>
#include <string.h>

enum { LEAST_ENTRIES = 5, MOST_ENTRIES = 337, BLOCKS_OF_C = 3 };

static void entry_write(entry_format_t format, const product_t* product, int* entry) {
  const int wide[] = {product->m, product->n, product->k,           product->a,
                      product->b, product->c, product->b_transposed};
  const int left_out = format_c_index(WIDE_FORMAT) - format_c_index(format);
  memcpy(entry, wide + left_out, format * sizeof(int));
  if (format == COMPACT_FORMAT)
    entry[0] = compact_dims(product->m, product->n, product->k, product->b_transposed);
}

/* Adds runs of several lengths, which come back to blocks of C that earlier runs updated. */
static void add_entries(trial_t* trial, const batch_t* on_host, product_t product, int count,
                        entry_format_t format) {
  int a[2], b[2], c[BLOCKS_OF_C];
  for (int i = 0; i < 2; i++) {
    a[i] = trial_add_block(trial, product.m * product.k);
    b[i] = trial_add_block(trial, product.k * product.n);
  }
  for (int i = 0; i < BLOCKS_OF_C; i++) c[i] = trial_add_block(trial, product.m * product.n);
  int run = 0;
  for (int i = 0; i < count; i++) {
    run += trial_random_below(trial, 3) == 0;
    product.a = a[trial_random_below(trial, 2)];
    product.b = b[trial_random_below(trial, 2)];
    product.c = c[run % BLOCKS_OF_C];
    entry_write(format, &product, trial->ints + trial_add_ints(trial, format));
    const size_t start = product.c * trial->parts;
    reference_multiply(on_host, &product, (double)count * product.k, trial->expected + start,
                       trial->tolerance + start);
  }
  /* What C held at first is rounded along with the products. */
  const double epsilon = type_is_double(trial->type) ? DBL_EPSILON : FLT_EPSILON;
  for (size_t i = c[0] * trial->parts; i < trial->elements * trial->parts; i++)
    if (trial->tolerance[i] > 0) trial->tolerance[i] += count * epsilon;
}

/* Cuts the entries into buckets of random lengths, as a regrouping might. Gives their start among the ints.
 */
static int add_bucket_ends(trial_t* trial, int size) {
  enum { MEAN_LENGTH = 6 };
  const int start = trial_add_ints(trial, size);
  int end = size;
  for (int i = size - 1; i >= 0; i--) {
    trial->ints[start + i] = end;
    if (trial_random_below(trial, MEAN_LENGTH) == 0) end = i;
  }
  return start;
}

status_t trial_of_products(const kernel_t* kernel, trial_t* trial, entry_format_t format, int variant,
                           const dims_t* shapes, int nshapes) {
  enum { HOST_BUDGET = 2000000 }; /* multiply-adds */
  batch_t batch = {.type = trial->type, .alpha = {1, 0}, .a_transposed = variant & A_TRANSPOSED};
  if (variant & SCALED) {
    batch.alpha[0] = -0.75;
    batch.alpha[1] = type_is_complex(trial->type) ? 0.375 : 0;
  }
  /* On one compute unit a short stack gives each team several entries, as a long one does on all. */
  products_t work = {.batch = &batch,
                     .entries = trial->device_ints,
                     .format = format,
                     .b_transposed = variant & B_TRANSPOSED,
                     .mean_block = TRIAL_LARGEST_BLOCK, /* so that no way to update C is left out */
                     .has_runs = true,
                     .units = 1};

  batch.a = batch.b = trial->data;
  const bool entries_give_layout = format == COMPACT_FORMAT || format == WIDE_FORMAT;
  for (int i = 0; i < nshapes; i++) {
    const dims_t dims = shapes[i];
    const int affordable =
        clamp_int((double)HOST_BUDGET / dims.m / dims.n / dims.k, LEAST_ENTRIES, MOST_ENTRIES);
    const int count = nshapes == 1 ? affordable : LEAST_ENTRIES;
    const bool b_transposed = entries_give_layout ? i % 2 : work.b_transposed;
    add_entries(trial, &batch, (product_t){dims.m, dims.n, dims.k, .b_transposed = b_transposed}, count,
                format);
    work.size += count;
    work.dims =
        (dims_t){max_int(work.dims.m, dims.m), max_int(work.dims.n, dims.n), max_int(work.dims.k, dims.k)};
  }
  if (kernel->recipe.variant & REPRODUCIBLE)
    work.bucket_ends = trial->device_ints + add_bucket_ends(trial, work.size);

  batch.a = batch.b = batch.c = trial->device_data;
  return trial_run(trial, kernel, &work);
}
