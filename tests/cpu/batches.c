/* Every field of a batch, through the backend's own interface. */
#include "backend/backend.h"
#include "fixture.h"

#include <complex.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_STRIDE = MIXED_INTS + 2, GUARD = 16 };

typedef struct {
  batch_t batch;
  size_t elements; /* of each buffer */
} sample_t;

typedef struct {
  dims_t most;
  int size;
  bool overlapping;
} extent_t;

static void* random_buffer(random_t* random, type_t type, size_t elements, double unit) {
  void* buffer = new_zeroed(elements, size_of(type));
  for (size_t i = 0; i < elements * parts_of(type); i++)
    store(type, buffer, i, unit * random_between(random, -3, 3));
  return buffer;
}

static dims_t random_dims(random_t* random, dims_t most, int least) {
  const int m = random_between(random, least, most.m), n = random_between(random, least, most.n);
  return (dims_t){m, n, random_between(random, least, most.k)};
}

/* With a `unit` of 1 every sum is exact. */
static sample_t random_sample(int seed, extent_t extent, double unit) {
  static const double alphas[][2] = {{1, 0}, {1, 0}, {-2, 0}, {0.5, 3}, {0, 1}};
  enum { BLOCKS = 12 };
  random_t random = random_from(seed);
  batch_t batch = {.type = TYPES[seed % NTYPES], .mixed = seed / NTYPES % 2, .size = extent.size};
  memcpy(batch.alpha, alphas[random_between(&random, 0, COUNT_OF(alphas) - 1)], sizeof batch.alpha);
  if (parts_of(batch.type) == 1) batch.alpha[1] = 0;
  batch.a_transposed = random_between(&random, 0, 2) == 0;
  batch.b_transposed_up_to =
      (int[]){TRANSPOSE_NONE, extent.most.k / 2, TRANSPOSE_ALL}[random_between(&random, 0, 2)];
  batch.base = random_between(&random, 0, 1);
  batch.stride = random_between(&random, batch.mixed ? MIXED_INTS : UNIFORM_INTS, MOST_STRIDE);
  batch.dims = batch.mixed ? (dims_t){1, 1, 1} : random_dims(&random, extent.most, 1);

  const dims_t most = batch.mixed ? extent.most : batch.dims;
  const int room = most.m * most.n + most.k * (most.m + most.n), last = room * (BLOCKS - 1);
  int* entries = new_zeroed((size_t)batch.size * batch.stride, sizeof(int));
  for (int i = 0; i < batch.size; i++) {
    int* entry = entries + (size_t)i * batch.stride;
    if (batch.mixed) {
      const dims_t dims = random_dims(&random, most, 0);
      memcpy(entry, &dims, sizeof dims);
      entry += 3;
    }
    const int c = random_between(&random, 0, last);
    entry[0] = batch.base + random_between(&random, 0, last);
    entry[1] = batch.base + random_between(&random, 0, last);
    entry[2] = batch.base + (extent.overlapping ? c : c / room * room);
  }
  const size_t elements = (size_t)room * BLOCKS + GUARD;
  batch.host_entries = entries;
  batch.a = random_buffer(&random, batch.type, elements, unit);
  batch.b = random_buffer(&random, batch.type, elements, unit);
  batch.c = random_buffer(&random, batch.type, elements, unit);
  return (sample_t){batch, elements};
}

static void sample_free(const sample_t* sample) {
  free((void*)sample->batch.host_entries);
  free((void*)sample->batch.a);
  free((void*)sample->batch.b);
  free(sample->batch.c);
}

static double complex element(type_t type, const void* buffer, size_t index) {
  if (parts_of(type) == 1) return load(type, buffer, index);
  return load(type, buffer, 2 * index) + I * load(type, buffer, 2 * index + 1);
}

static void add_by_definition(const batch_t* batch, product_t product, double complex* c) {
  const int m = product.m, n = product.n, k = product.k;
  for (int j = 0; j < n; j++) {
    for (int l = 0; l < k; l++) {
      const double complex b =
          element(batch->type, batch->b, product.b + (product.b_transposed ? j + l * n : l + j * k));
      const double complex scaled = (batch->alpha[0] + I * batch->alpha[1]) * b;
      for (int i = 0; i < m; i++)
        c[product.c + i + j * m] +=
            scaled *
            element(batch->type, batch->a, product.a + (batch->a_transposed ? l + i * k : i + l * m));
    }
  }
}

static void run(const batch_t* batch) {
  void *context = NULL, *stream = NULL;
  CHECK_OK(cpu_backend.open(0, &context));
  CHECK_OK(cpu_backend.stream_create(context, 0, false, &stream));
  CHECK_OK(cpu_backend.host->multiply(stream, batch));
  cpu_backend.stream_destroy(context, stream);
}

static void check_samples(int count, extent_t extent) {
  for (int seed = 0; seed < count; seed++) {
    const sample_t sample = random_sample(seed, extent, 1);
    const batch_t* batch = &sample.batch;
    double complex* expected = new_zeroed(sample.elements, sizeof *expected);
    for (size_t i = 0; i < sample.elements; i++) expected[i] = element(batch->type, batch->c, i);
    for (int i = 0; i < batch->size; i++) add_by_definition(batch, batch_product(batch, i), expected);
    run(batch);
    for (size_t i = 0; i < sample.elements; i++)
      CHECK_THAT(element(batch->type, batch->c, i) == expected[i], "element %zu of sample %d is wrong", i,
                 seed);
    free(expected);
    sample_free(&sample);
  }
}

static void small_blocks(void) {
  check_samples(200, (extent_t){{5, 20, 5}, 20, false});
  check_samples(200, (extent_t){{70, 20, 9}, 10, false});
}

static void single_rows_and_long_sums(void) {
  check_samples(48, (extent_t){{1, 300, 70}, 4, false});
  check_samples(48, (extent_t){{9, 9, 1000}, 4, false});
}

static void blocks_of_several_panels(void) {
  check_samples(16, (extent_t){{600, 500, 12}, 2, false});
  check_samples(16, (extent_t){{100, 40, 700}, 1, false});
}

static void shared_among_threads(void) {
  check_samples(16, (extent_t){{9, 9, 9}, 20000, false});
  check_samples(16, (extent_t){{9, 9, 9}, 20000, true});
}

static void without_generated_code(void) {
  setenv("DBCSR_ACC_REPRODUCIBLE", "1", 1);
  small_blocks();
  single_rows_and_long_sums();
  blocks_of_several_panels();
}

static void offsets_reach_int_max(void) {
  enum { SIDE = 40, ENTRIES = 64 };
  for (int t = 0; t < NTYPES; t++) {
    const type_t type = TYPES[t];
    const size_t elements = (size_t)INT_MAX + SIDE * SIDE, bytes = elements * size_of(type);
    char* buffer =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer == MAP_FAILED) test_skip("no room for %zu bytes of address space", bytes);
    const size_t factor = INT_MAX - SIDE * SIDE, targets[] = {0, INT_MAX};
    for (int i = 0; i < SIDE * SIDE; i++) store(type, buffer, (factor + i) * parts_of(type), 1);
    int entries[ENTRIES][UNIFORM_INTS];
    for (int i = 0; i < ENTRIES; i++)
      memcpy(entries[i], (int[]){factor, factor, targets[i % 2]}, sizeof entries[i]);
    run(&(batch_t){.type = type,
                   .alpha = {1},
                   .dims = {SIDE, SIDE, SIDE},
                   .size = ENTRIES,
                   .stride = UNIFORM_INTS,
                   .host_entries = *entries,
                   .a = buffer,
                   .b = buffer,
                   .c = buffer});
    for (int i = 0; i < 2 * SIDE * SIDE; i++)
      CHECK_EQ(creal(element(type, buffer, targets[i % 2] + i / 2)), SIDE * ENTRIES / 2);
    munmap(buffer, bytes);
  }
}

/* Compares the bits of inexact sums with those that an earlier process left in the environment, or leaves
 * them there. */
static void sums_to_the_same_bits(void) {
  const extent_t extents[] = {
      {{9, 9, 9}, 20000, false}, {{9, 9, 9}, 20000, true}, {{600, 500, 30}, 1, false}};
  uint64_t digest = 0;
  for (int seed = 0; seed < 8 * COUNT_OF(extents); seed++) {
    const sample_t sample = random_sample(seed, extents[seed / 8], 0.1);
    run(&sample.batch);
    for (size_t i = 0; i < sample.elements * size_of(sample.batch.type) / sizeof(uint32_t); i++) {
      uint32_t word = 0;
      memcpy(&word, (const char*)sample.batch.c + i * sizeof word, sizeof word);
      digest = digest * 31 + word;
    }
    sample_free(&sample);
  }
  char text[32];
  snprintf(text, sizeof text, "%llx", (unsigned long long)digest);
  setenv("TEST_DIGEST", text, 0);
  CHECK_CONTAINS(getenv("TEST_DIGEST"), text);
}

static void reproducible_on_any_threads_after_any_history(void) {
  setenv("DBCSR_ACC_REPRODUCIBLE", "1", 1);
  small_blocks();
  sums_to_the_same_bits();
  const char* threads[] = {"1", "7"};
  for (int i = 0; i < COUNT_OF(threads); i++) {
    setenv("OMP_NUM_THREADS", threads[i], 1);
    CHECK_OK(test_wait(test_spawn("sums_to_the_same_bits")));
  }
}

TEST_MAIN(CASE(small_blocks), CASE(single_rows_and_long_sums), CASE(blocks_of_several_panels),
          CASE(shared_among_threads), FRESH_CASE(without_generated_code), CASE(offsets_reach_int_max),
          FRESH_CASE(reproducible_on_any_threads_after_any_history), CHILD_CASE(sums_to_the_same_bits))
