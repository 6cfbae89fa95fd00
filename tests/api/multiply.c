/* libsmm_acc_process. With DBCSR_ACC_JIT=wait uniform stacks meet their shaped kernels; in the background
 * mode, with no disk cache, the generic one. A compile takes long on PoCL, so a CPU gets fewer shapes. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>

static void multiplies_a_block_by_hand(void) {
  start();
  const double a[] = {NAN, 1, 2, 3, 4, 5, 6}, b[] = {1, 10, 100, 1000, 10000, 100000};
  const double c[] = {7, 7, 0.5, 0.5, 0.5, 0.5};
  const double expected[2][6] = {{7, 7, 50301.5, 60402.5, 503010.5, 604020.5},
                                 {7, 7, 531.5, 642.5, 531000.5, 642000.5}};
  const int triple[] = {2, 1, 3}, entry[] = {2, 2, 3, 2, 1, 3, 1};
  void *dev_a = new_device_copy(a, sizeof a), *dev_b = new_device_copy(b, sizeof b);
  void *dev_stack = new_device_copy(triple, sizeof triple), *stream = new_stream();
  for (int variant = 0; variant < 4; variant++) {
    const int uniform = variant % 2, plain_b = variant / 2;
    void* dev_c = new_device_copy(c, sizeof c);
    CHECK_OK(libsmm_acc_process(entry, dev_stack, 1, F64, dev_a, dev_b, dev_c, 2, 2, 3, plain_b ? 2 : 3,
                                uniform, stream, stream));
    double* found = fetch(dev_c, sizeof c, stream);
    for (int i = 0; i < COUNT_OF(c); i++)
      CHECK_THAT(found[i] == expected[plain_b][i], "variant %d: C[%d] is %g", variant, i, found[i]);
    free(found);
    free_device(dev_c);
  }
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  free_device(dev_a), free_device(dev_b), free_device(dev_stack);
}

static void takes_any_length_and_order(void) {
  static const int sizes[] = {0, 1, 2, 3, 7, 31, 32, 33, 64, 65, 150, 1000, 1025};
  start();
  recipe_t recipes[COUNT_OF(sizes) * NORDERS * 2];
  for (int i = 0; i < COUNT_OF(recipes); i++)
    recipes[i] = (recipe_t){.m = {13},
                            .n = {5},
                            .k = {13},
                            .mixed = i % 2,
                            .size = sizes[i / (2 * NORDERS)],
                            .order = i / 2 % NORDERS,
                            .run = 1 + i % 7,
                            .margin = i % 5};
  check_multiplies(recipes, COUNT_OF(recipes));
}

/* Every entry, or every other one, meets all the rest in one C block. */
static void adds_contended_updates(void) {
  start();
  const int size = compiles_slowly() ? 1000 : 30000;
  recipe_t recipes[NTYPES * 4];
  for (int i = 0; i < COUNT_OF(recipes); i++)
    recipes[i] = (recipe_t){
        TYPES[i / 4],     {5}, {5}, {5}, .mixed = i % 2, .size = size, .run = i / 2 % 2 ? size : size / 4,
        .order = SHUFFLED};
  check_multiplies(recipes, COUNT_OF(recipes));
}

static void serves_common_and_edge_shapes(void) {
  enum { FOR_SLOW_COMPILERS = 7 };
  static const int shapes[][3] = {{23, 23, 23}, {1, 1, 1},    {2, 4, 2},    {32, 22, 32}, {80, 80, 80},
                                  {1, 80, 3},   {33, 1, 17},  {4, 4, 4},    {8, 8, 8},    {9, 9, 9},
                                  {13, 13, 13}, {16, 16, 16}, {17, 15, 5},  {24, 25, 7},  {26, 26, 26},
                                  {32, 32, 32}, {45, 45, 45}, {64, 64, 64}, {65, 63, 49}, {80, 1, 80},
                                  {79, 80, 1},  {1, 1, 80}};
  start();
  const bool slow = compiles_slowly();
  recipe_t recipes[COUNT_OF(shapes) * NTYPES];
  int count = 0;
  for (int i = 0; i < (slow ? FOR_SLOW_COMPILERS : COUNT_OF(shapes)); i++)
    for (int t = 0; t < (i && (slow || i % 2) ? 1 : NTYPES); t++, count++)
      recipes[count] =
          (recipe_t){TYPES[t],   {shapes[i][0]},           {shapes[i][1]},      {shapes[i][2]},
                     .size = 70, .order = count % NORDERS, .margin = count % 2, .transpose_on_device = !i};
  check_multiplies(recipes, count);
}

/* As real runs have them: full stacks of short runs. */
static void serves_long_stacks(void) {
  static const recipe_t recipes[] = {
      {F64, {5}, {5}, {5}, .size = 30000, .order = BINNED},
      {F64, {2, 4, 8}, {2, 4, 8}, {2, 4, 8}, .mixed = true, .size = 30000, .order = SHUFFLED},
      {F64, {23}, {23}, {23}, .size = 30000, .run = 6, .margin = 1},
      {F64, {2}, {4}, {2}, .size = 30000, .order = BINNED, .margin = 3},
      {F64, {9}, {9}, {9}, .size = 29999, .run = 2, .order = BINNED},
      {F64, {13}, {13}, {13}, .size = 30000, .run = 1},
      {F64, {13}, {5}, {13}, .size = 100000, .order = SHUFFLED},
      {F64, {26}, {26}, {26}, .size = 22501, .run = 4},
      {F64, {32}, {22}, {32}, .size = 30000, .run = 11},
      {F64, {64}, {64}, {64}, .size = 4000, .run = 16},
      {F64, {80}, {80}, {80}, .size = 3000, .run = 16, .margin = 1},
      {F64, {5}, {13}, {180}, .size = 30000, .run = 5},
      {F64, {128}, {128}, {128}, .size = 500},
      {F32, {23}, {23}, {23}, .size = 30000, .run = 5, .margin = 1},
      {F32, {5}, {5}, {5}, .size = 30000, .order = BINNED},
      {C64, {23}, {23}, {23}, .size = 30000, .run = 8, .order = BINNED},
      {C64, {5}, {5}, {5}, .size = 30000},
      {C32, {23}, {23}, {23}, .size = 30000, .run = 8, .margin = 1},
      {F64,
       {5, 9, 13, 22, 26, 32},
       {5, 9, 13, 22, 26, 32},
       {5, 9, 13, 22, 26, 32},
       .mixed = true,
       .size = 30000},
      {C32, {4, 13, 23}, {4, 13, 23}, {1, 5, 90}, .mixed = true, .size = 30000, .order = SHUFFLED}};
  start();
  check_multiplies(recipes, backend_is_gpu() ? COUNT_OF(recipes) : 2);
}

/* B is transposed by the library itself here, so the two functions must agree on every block. */
static void honours_max_kernel_dim(void) {
  static const recipe_t recipes[] = {
      {F64, {13}, {5}, {13}, .max_kernel_dim = 13},
      {F64, {13}, {5}, {13}, .max_kernel_dim = 12},
      {F64, {13}, {5}, {13}, .max_kernel_dim = NEVER_TRANSPOSED},
      {F64, {81}, {5}, {13}, .max_kernel_dim = 80},
      {F64, {5}, {81}, {13}, .max_kernel_dim = 80},
      {F64, {5}, {81}, {13}, .max_kernel_dim = 1000000},
      {F64, {3, 81}, {5, 81}, {13, 81}, .mixed = true},
      {F64, {3, 14}, {5, 14}, {13, 14}, .mixed = true, .max_kernel_dim = 13},
      {F64, {3, 14}, {5, 14}, {13, 14}, .mixed = true, .max_kernel_dim = NEVER_TRANSPOSED}};
  start();
  recipe_t complete[COUNT_OF(recipes)];
  for (int i = 0; i < COUNT_OF(recipes); i++) {
    complete[i] = recipes[i];
    complete[i].size = 50;
    complete[i].transpose_on_device = true;
  }
  check_multiplies(complete, COUNT_OF(complete));
}

static void serves_skinny_and_large_blocks(void) {
  enum { SKINNY = 3 };
  static const int shapes[][3] = {{5, 5, 180}, {180, 4, 5}, {13, 13, 544}, {320, 544, 515}, {291, 515, 3044}};
  static const int sizes[] = {1, 10, 3};
  start();
  const bool gpu = backend_is_gpu();
  recipe_t recipes[COUNT_OF(shapes) * NTYPES * COUNT_OF(sizes)];
  int count = 0;
  for (int i = COUNT_OF(shapes); i-- > 0;)
    for (int variant = 0; variant < NTYPES * COUNT_OF(sizes); variant++) {
      const int t = variant / COUNT_OF(sizes), s = variant % COUNT_OF(sizes);
      const bool wanted = i < SKINNY ? !t || !compiles_slowly() : gpu ? !t || s == t % 3 : !variant;
      if (wanted)
        recipes[count++] = (recipe_t){TYPES[t],         {shapes[i][0]}, {shapes[i][1]},    {shapes[i][2]},
                                      .size = sizes[s], .run = 2,       .order = SHUFFLED, .margin = s};
    }
  check_multiplies(recipes, count);
}

static void serves_large_blocks_in_mixed_stacks(void) {
  static const recipe_t recipes[] = {
      {F64, {5, 180, 13}, {5, 4, 13}, {180, 5, 544}, .mixed = true, .size = 200, .order = SHUFFLED},
      {F32, {1, 81, 130}, {80, 81, 3}, {80, 81, 2}, .mixed = true, .size = 30, .margin = 1},
      {C64, {1, 81, 130}, {80, 81, 3}, {80, 81, 2}, .mixed = true, .size = 30, .order = BINNED},
      {C32, {1, 81, 130}, {80, 81, 3}, {80, 81, 2}, .mixed = true, .size = 30, .margin = 3},
      {F64, {5, 320}, {4, 544}, {13, 515}, .mixed = true, .size = 6, .run = 1},
      {F64, {5, 320, 291}, {4, 544, 515}, {5, 515, 3044}, .mixed = true, .size = 10, .margin = 1},
      {F64, {5, 13, 320}, {5, 13, 544}, {5, 13, 180, 515}, .mixed = true, .size = 300, .order = SHUFFLED},
      {F32, {5, 291}, {4, 515}, {5, 3044}, .mixed = true, .size = 10},
      {C64, {5, 320}, {4, 544}, {13, 515}, .mixed = true, .size = 10}};
  start();
  check_multiplies(recipes, backend_is_gpu() ? COUNT_OF(recipes) : 5);
}

static void serves_the_largest_dimensions(void) {
  enum { MOST = DBCSR_ACC_MAX_DIM };
  static const recipe_t recipes[] = {{F64, {2, MOST}, {3}, {2}, .mixed = true, .size = 5},
                                     {F64, {2}, {3, MOST}, {2}, .mixed = true, .size = 5},
                                     {F64, {2}, {3}, {2, MOST}, .mixed = true, .size = 5},
                                     {F64, {2}, {3}, {MOST}, .size = 5},
                                     {F64, {MOST}, {3}, {2}, .size = 5},
                                     {F64, {2}, {MOST}, {3}, .size = 5}};
  start();
  check_multiplies(recipes, compiles_slowly() ? 4 : COUNT_OF(recipes));
}

static void check_random(int index, const void* shared) {
  const bool mixed = *(const bool*)shared;
  const int most = index % 4 == 0 ? 200 : index % 4 == 1 ? 80 : 36;
  check_multiply(random_recipe(index, mixed, most, 30000, backend_is_gpu() ? 1e10 : 1e7));
}

/* NVIDIA's OpenCL compiler takes several times as long as NVRTC. */
static void serves_random_shapes(void) {
  start();
  run_jobs(compiles_slowly() ? 10 : backend_is("opencl") ? 40 : 200, check_random, &(bool){false});
}

static void serves_random_mixed_stacks(void) {
  start();
  run_jobs(compiles_slowly() ? 15 : 40, check_random, &(bool){true});
}

/* All bits of both operands are in use. The bound is the worst case of the type's own rounding. */
static void check_precision(int index, const void* unused) {
  (void)unused;
  enum { DIM = 23, ELEMENTS = DIM * DIM };
  const type_t type = TYPES[index / 2];
  const int parts = parts_of(type), triple[] = {1, 1, 1}, entry[] = {DIM, DIM, DIM, 1, 1, 1, 1};
  const size_t bytes = ELEMENTS * size_of(type);
  void *a = new_zeroed(bytes, 1), *b = new_zeroed(bytes, 1), *zeros = new_zeroed(bytes, 1);
  random_t random = random_from(index);
  for (int i = 0; i < ELEMENTS * parts; i++) {
    store(type, a, i, (double)(int64_t)random_bits(&random) * 0x1p-63);
    store(type, b, i, (double)(int64_t)random_bits(&random) * 0x1p-63);
  }
  void *dev_a = new_device_copy(a, bytes), *dev_b = new_device_copy(b, bytes),
       *dev_c = new_device_copy(zeros, bytes);
  void *dev_stack = new_device_copy(triple, sizeof triple), *stream = new_stream();
  CHECK_OK(libsmm_acc_process(entry, dev_stack, 1, type, dev_a, dev_b, dev_c, DIM, DIM, DIM,
                              USUAL_MAX_KERNEL_DIM, index % 2, stream, stream));
  void* c = fetch(dev_c, bytes, stream);
  for (int scalar = 0; scalar < ELEMENTS * parts; scalar++) {
    const int part = scalar % parts, i = scalar / parts % DIM, j = scalar / parts / DIM;
    long double sum = 0, magnitude = 0;
    for (int term = 0; term < DIM * parts; term++) {
      const int l = term / parts, p = term % parts, q = p ^ part;
      const long double product =
          (long double)load(type, a, (i + l * DIM) * parts + p) * load(type, b, (j + l * DIM) * parts + q);
      sum += p && q ? -product : product;
      magnitude += fabsl(product);
    }
    const long double error = fabsl(load(type, c, scalar) - sum) / magnitude;
    CHECK_THAT(error <= (DIM * parts + 2) * (is_double(type) ? 0x1p-53 : 0x1p-24),
               "%s: C(%d, %d) is off by %Lg", name_of(type), i, j, error);
  }
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  free_device(dev_a), free_device(dev_b), free_device(dev_c), free_device(dev_stack);
  free(a), free(b), free(c), free(zeros);
}

static void keeps_full_precision(void) {
  start();
  run_jobs(2 * NTYPES, check_precision, NULL);
}

TEST_MAIN(CASE(multiplies_a_block_by_hand), CASE(takes_any_length_and_order), CASE(adds_contended_updates),
          CASE(serves_long_stacks), CASE(serves_common_and_edge_shapes), CASE(keeps_full_precision),
          CASE(honours_max_kernel_dim), CASE(serves_skinny_and_large_blocks),
          CASE(serves_large_blocks_in_mixed_stacks), CASE(serves_the_largest_dimensions),
          CASE(serves_random_shapes), CASE(serves_random_mixed_stacks), CASE(finalizes))
