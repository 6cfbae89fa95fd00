/* Builds a problem on the host as a product of block matrices, then uploads it. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>

enum { NARROW = 3, MAX_GAP = 3, BIN_SIZE = 16 };

/* The block rows, block columns or inner blocks. */
typedef struct {
  int count;
  int sizes[MAX_KINDS];
} axis_t;

/* A block as the mathematics sees it: column-major, the imaginary part after the real one. */
typedef struct {
  int rows, columns;
  size_t start;
  double* values;
} block_t;

typedef struct {
  uint64_t key;
  int row, column, inner;
  size_t c_start;
} product_t;

typedef struct {
  problem_t* problem;
  const recipe_t* recipe;
  random_t random;
  axis_t rows, columns, inner;
  block_t a[MAX_KINDS][MAX_KINDS], b[MAX_KINDS][MAX_KINDS];
  product_t* products;
  int longest_run;
  size_t last_c_start, last_c_elements;
} builder_t;

static int largest(const int sizes[MAX_KINDS]) {
  int most = 0;
  for (int i = 0; i < MAX_KINDS; i++) most = sizes[i] > most ? sizes[i] : most;
  return most;
}

static axis_t make_axis(const int sizes[MAX_KINDS], int at_least) {
  int kinds = 1;
  while (kinds < MAX_KINDS && sizes[kinds]) kinds++;
  axis_t axis = {.count = kinds > at_least ? kinds : at_least};
  for (int i = 0; i < axis.count; i++) axis.sizes[i] = sizes[i % kinds];
  return axis;
}

/* The reference forms each distinct product once, so large blocks get few. */
static void make_axes(builder_t* builder) {
  const c_dbcsr_acc_shape_t* shape = &builder->problem->shape;
  const double volume = (double)shape->m * shape->n * shape->k;
  int copies = volume > 1e5 ? 2 : 5;
  if (volume > 1e7 || builder->recipe->outlier) copies = 1;
  builder->rows = make_axis(builder->recipe->m, copies);
  builder->columns = make_axis(builder->recipe->n, copies);
  builder->inner = make_axis(builder->recipe->k, copies > 1 ? copies : 2);
}

static size_t place(builder_t* builder, operand_t* operand, size_t elements) {
  const size_t start = operand->elements ? operand->elements + random_between(&builder->random, 0, MAX_GAP)
                                         : (size_t)builder->recipe->margin;
  operand->elements = start + elements;
  return start;
}

/* The stack's first and last entries take the first and last blocks of each operand. */
static int pick(builder_t* builder, const axis_t* axis, int first, int count) {
  if (first + count == builder->recipe->size) return axis->count - 1;
  const int choices = builder->recipe->outlier ? axis->count - 1 : axis->count;
  return first ? random_between(&builder->random, 0, choices - 1) : 0;
}

/* Overlapping blocks may also start at the same element. */
static size_t place_c(builder_t* builder, size_t elements) {
  operand_t* c = &builder->problem->c;
  if (builder->recipe->overlapping && c->elements) {
    builder->last_c_start += random_between(&builder->random, 0, (int)builder->last_c_elements - 1);
    if (c->elements < builder->last_c_start + elements) c->elements = builder->last_c_start + elements;
    builder->longest_run = builder->recipe->size;
  } else {
    builder->last_c_start = place(builder, c, elements);
  }
  builder->last_c_elements = elements;
  return builder->last_c_start;
}

static void make_runs(builder_t* builder) {
  const int size = builder->recipe->size, mean = builder->recipe->run;
  for (int first = 0, run = 0; first < size; first += run) {
    run = mean >= size ? size : random_between(&builder->random, 1, 2 * mean - 1);
    if (run > size - first) run = size - first;
    if (run > builder->longest_run) builder->longest_run = run;
    const int row = pick(builder, &builder->rows, first, run);
    const int column = pick(builder, &builder->columns, first, run);
    const size_t elements = (size_t)builder->rows.sizes[row] * builder->columns.sizes[column];
    const size_t start = place_c(builder, elements);
    for (int i = first; i < first + run; i++)
      builder->products[i] = (product_t){i, row, column, pick(builder, &builder->inner, i, 1), start};
  }
}

static int by_key(const void* left, const void* right) {
  const uint64_t first = ((const product_t*)left)->key, second = ((const product_t*)right)->key;
  return (first > second) - (first < second);
}

static void reorder(builder_t* builder) {
  if (builder->recipe->order == SORTED) return;
  const int longest_piece = builder->recipe->order == BINNED ? BIN_SIZE : 1;
  uint64_t key = 0;
  for (int i = 0, left = 0; i < builder->recipe->size; i++, left--) {
    if (!left) {
      key = random_bits(&builder->random);
      left = random_between(&builder->random, 1, longest_piece);
    }
    builder->products[i].key = key++;
  }
  qsort(builder->products, builder->recipe->size, sizeof(product_t), by_key);
}

/* Never 0, so that every term counts. */
static double random_whole(random_t* random, double most) {
  const uint64_t bits = random_bits(random);
  const double magnitude = (double)(1 + (int64_t)((double)(int64_t)(bits >> 11) * 0x1p-53 * (most - 1)));
  return bits & 1 ? magnitude : -magnitude;
}

static double whole_limit(type_t type) { return is_double(type) ? 0x1p53 : 0x1p24; }

/* The largest factor that keeps all sums exact, even with three multiplications per complex product. */
static double widest_factor(const builder_t* builder) {
  const type_t type = builder->recipe->type;
  enum { HALVES_IN_ALPHA = 8 };
  const double* alpha = builder->recipe->alpha;
  double terms = (double)builder->longest_run * builder->problem->shape.k * builder->recipe->repeats;
  if (alpha[0] != 1 || alpha[1] != 0) terms *= HALVES_IN_ALPHA;
  const double widest = floor(whole_limit(type) / (NARROW * (terms * parts_of(type) * parts_of(type) + 1)));
  CHECK_THAT(widest >= 1, "the recipe has too many terms for an exact result");
  return widest;
}

/* What the whole numbers of each operand are multiplied by. */
typedef struct {
  double a, b, c;
} units_t;

static units_t units_of(const recipe_t* recipe) {
  switch (recipe->values) {
  case SUBNORMAL: return (units_t){0x1p-70, 0x1p-79, 0x1p-149};
  case SUBNORMAL_AND_0: return (units_t){0, 1, 0x1p-149};
  case INEXACT: return (units_t){1 / whole_limit(recipe->type), 1 / whole_limit(recipe->type), 1};
  default: return (units_t){1, 1, 1};
  }
}

/* The worst case of rounding, for factors up to 1 and an alpha of 1. */
static double tolerance_of(const builder_t* builder) {
  const recipe_t* recipe = builder->recipe;
  if (recipe->values != INEXACT) return 0;
  const double terms = (double)builder->longest_run * builder->problem->shape.k * parts_of(recipe->type);
  return 2 * terms * (recipe->repeats * terms + NARROW) / whole_limit(recipe->type);
}

static block_t make_block(builder_t* builder, operand_t* operand, int rows, int columns, double most) {
  const units_t units = units_of(builder->recipe);
  const double unit = operand == &builder->problem->a ? units.a : units.b;
  if (builder->recipe->values == INEXACT) most = whole_limit(builder->recipe->type);
  const size_t elements = (size_t)rows * columns, scalars = elements * parts_of(builder->recipe->type);
  const block_t block = {rows, columns, place(builder, operand, elements),
                         new_zeroed(scalars, sizeof(double))};
  for (size_t i = 0; i < scalars; i++) block.values[i] = unit * random_whole(&builder->random, most);
  return block;
}

static void make_blocks(builder_t* builder) {
  const double wide = widest_factor(builder);
  for (int l = 0; l < builder->inner.count; l++) {
    const int k = builder->inner.sizes[l];
    const bool wide_a = (l + builder->recipe->seed) % 2;
    for (int i = 0; i < builder->rows.count; i++)
      builder->a[l][i] =
          make_block(builder, &builder->problem->a, builder->rows.sizes[i], k, wide_a ? wide : NARROW + 1);
    for (int j = 0; j < builder->columns.count; j++)
      builder->b[l][j] =
          make_block(builder, &builder->problem->b, k, builder->columns.sizes[j], wide_a ? NARROW + 1 : wide);
  }
}

static void allocate_host(const recipe_t* recipe, operand_t* operand, double filler) {
  operand->elements = (operand->elements ? operand->elements : 1 + (size_t)recipe->margin) + recipe->margin;
  operand->bytes = operand->elements * size_of(recipe->type);
  operand->host = new_zeroed(operand->bytes, 1);
  const size_t scalars = operand->elements * parts_of(recipe->type);
  for (size_t i = 0; i < scalars; i++) store(recipe->type, operand->host, i, filler);
}

static void store_block(type_t type, const block_t* block, bool transposed, void* array) {
  const size_t rows = block->rows, columns = block->columns, parts = parts_of(type);
  for (size_t part = 0; part < parts; part++)
    for (size_t j = 0; j < columns; j++)
      for (size_t i = 0; i < rows; i++) {
        const size_t element = block->start + (transposed ? j + i * columns : i + j * rows);
        store(type, array, element * parts + part, block->values[i + (j + part * columns) * rows]);
      }
}

static void store_a(const builder_t* builder) {
  for (int l = 0; l < builder->inner.count; l++)
    for (int i = 0; i < builder->rows.count; i++)
      store_block(builder->recipe->type, &builder->a[l][i], builder->recipe->a_transposed,
                  builder->problem->a.host);
}

/* With a `limit` of 0, B is as DBCSR uploads it. */
static void store_b(const builder_t* builder, int limit) {
  for (int l = 0; l < builder->inner.count; l++)
    for (int j = 0; j < builder->columns.count; j++) {
      const block_t* block = &builder->b[l][j];
      store_block(builder->recipe->type, block, block->rows <= limit && block->columns <= limit,
                  builder->problem->b.host);
    }
}

/* Needs the products in the order of their runs. */
static void store_c(builder_t* builder) {
  const double unit = units_of(builder->recipe).c;
  const type_t type = builder->recipe->type;
  for (int i = 0; i < builder->recipe->size; i++) {
    const product_t* product = &builder->products[i];
    if (i && product[-1].c_start == product->c_start && !builder->recipe->overlapping) continue;
    const size_t elements =
        (size_t)builder->rows.sizes[product->row] * builder->columns.sizes[product->column];
    for (size_t j = 0; j < elements * parts_of(type); j++)
      store(type, builder->problem->c.host, product->c_start * parts_of(type) + j,
            unit * random_whole(&builder->random, NARROW + 1));
  }
}

static void add_real_product(size_t m, size_t n, size_t k, double sign, const double* restrict a,
                             const double* restrict b, double* restrict c) {
  for (size_t j = 0; j < n; j++)
    for (size_t l = 0; l < k; l++) {
      const double factor = sign * b[l + j * k];
      for (size_t i = 0; i < m; i++) c[i + j * m] += a[i + l * m] * factor;
    }
}

static double* multiply_blocks(const block_t* a, const block_t* b, int parts) {
  const size_t m = a->rows, n = b->columns, k = a->columns;
  double* c = new_zeroed(m * n * parts, sizeof(double));
  for (int p = 0; p < parts; p++)
    for (int q = 0; q < parts; q++)
      add_real_product(m, n, k, p && q ? -1 : 1, a->values + p * m * k, b->values + q * k * n,
                       c + (p ^ q) * m * n);
  return c;
}

static void scale_by(const double alpha[2], int parts, size_t elements, double* values) {
  for (double* value = values; value < values + elements * parts; value += parts) {
    const double real = value[0], imaginary = parts == 2 ? value[1] : 0;
    value[0] = alpha[0] * real - alpha[1] * imaginary;
    if (parts == 2) value[1] = alpha[0] * imaginary + alpha[1] * real;
  }
}

static void compute_reference(const builder_t* builder) {
  double* known[MAX_KINDS * MAX_KINDS * MAX_KINDS] = {0};
  const int parts = parts_of(builder->recipe->type);
  double* increase = new_zeroed(builder->problem->c.elements * parts, sizeof(double));
  for (int i = 0; i < builder->recipe->size; i++) {
    const product_t* product = &builder->products[i];
    const block_t* a = &builder->a[product->inner][product->row];
    const block_t* b = &builder->b[product->inner][product->column];
    double** term = &known[(product->inner * MAX_KINDS + product->row) * MAX_KINDS + product->column];
    if (!*term) *term = multiply_blocks(a, b, parts);
    const size_t elements = (size_t)a->rows * b->columns;
    for (int part = 0; part < parts; part++)
      for (size_t j = 0; j < elements; j++)
        increase[(product->c_start + j) * parts + part] += (*term)[j + part * elements];
  }
  for (int i = 0; i < COUNT_OF(known); i++) free(known[i]);
  scale_by(builder->recipe->alpha, parts, builder->problem->c.elements, increase);
  builder->problem->increase = increase;
  builder->problem->tolerance = tolerance_of(builder);
}

/* `end` is where the operand ends in the arena, and becomes where it starts. */
static void upload(const recipe_t* recipe, operand_t* operand, size_t* end) {
  const size_t size = size_of(recipe->type);
  if (recipe->arena) {
    *end -= operand->elements;
    operand->device = view_of(recipe->arena, *end * size);
    operand->argument = recipe->arena;
    operand->origin = *end + 1;
  } else {
    operand->device = new_device(operand->bytes);
    operand->argument = view_of(operand->device, recipe->margin * size);
    operand->origin = (size_t)1 - recipe->margin;
  }
  CHECK_OK(c_dbcsr_acc_memcpy_h2d(operand->host, operand->device, operand->bytes, NULL));
}

static void transpose_b_on_device(const builder_t* builder) {
  const problem_t* problem = builder->problem;
  const int columns = builder->columns.count, count = builder->inner.count * columns;
  int starts[MAX_KINDS * MAX_KINDS];
  for (int i = 0; i < count; i++)
    starts[i] = (int)(builder->b[i / columns][i % columns].start + problem->b.origin - 1);
  void *dev_starts = new_device_copy(starts, count * sizeof(int)), *stream = new_stream();
  for (int i = 0; i < count; i++)
    CHECK_OK(libsmm_acc_transpose(dev_starts, i, 1, problem->b.argument, problem->shape.type,
                                  builder->inner.sizes[i / columns], builder->columns.sizes[i % columns],
                                  problem->shape.max_kernel_dim, stream));
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  free_device(dev_starts);
}

static void upload_operands(const builder_t* builder) {
  problem_t* problem = builder->problem;
  const recipe_t* recipe = builder->recipe;
  size_t end = recipe->arena_end;
  store_b(builder, recipe->transpose_on_device ? 0 : problem->shape.max_kernel_dim);
  upload(recipe, &problem->c, &end);
  upload(recipe, &problem->b, &end);
  upload(recipe, &problem->a, &end);
  if (!recipe->transpose_on_device) return;
  transpose_b_on_device(builder);
  store_b(builder, problem->shape.max_kernel_dim);
}

static void upload_stack(const builder_t* builder) {
  problem_t* problem = builder->problem;
  const size_t size = builder->recipe->size;
  problem->entries = new_zeroed(size, sizeof(entry_t));
  problem->triples = new_zeroed(size, 3 * sizeof(int));
  for (size_t i = 0; i < size; i++) {
    const product_t* product = &builder->products[i];
    const block_t* a = &builder->a[product->inner][product->row];
    const block_t* b = &builder->b[product->inner][product->column];
    int* triple = problem->triples + 3 * i;
    triple[0] = (int)(a->start + problem->a.origin);
    triple[1] = (int)(b->start + problem->b.origin);
    triple[2] = (int)(product->c_start + problem->c.origin);
    problem->entries[i] = (entry_t){a->rows, b->columns, a->columns, triple[0], triple[1], triple[2], -1};
  }
  problem->dev_triples = new_device_copy(problem->triples, size * 3 * sizeof(int));
}

static void upload_batch(problem_t* problem) {
  const recipe_t* recipe = &problem->recipe;
  const int shift = recipe->zero_based, ints = recipe->mixed ? 6 : 3;
  const size_t bytes = (size_t)recipe->size * ints * sizeof(int);
  problem->batch_entries = new_zeroed(bytes, 1);
  for (size_t i = 0; i < (size_t)recipe->size; i++) {
    const entry_t* entry = &problem->entries[i];
    const int whole[] = {entry->m, entry->n, entry->k, entry->a - shift, entry->b - shift, entry->c - shift};
    memcpy(problem->batch_entries + i * ints, whole + COUNT_OF(whole) - ints, ints * sizeof(int));
  }
  problem->dev_batch_entries = new_device_copy(problem->batch_entries, bytes);
}

static problem_t* empty_problem(recipe_t recipe) {
  if (!recipe.type) recipe.type = F64;
  if (!recipe.run) recipe.run = 3;
  if (!recipe.repeats) recipe.repeats = 1;
  if (recipe.alpha[0] == 0 && recipe.alpha[1] == 0) recipe.alpha[0] = 1;
  if (!recipe.max_kernel_dim && recipe.route != AS_STACK) recipe.max_kernel_dim = ALWAYS_TRANSPOSED;
  if (!recipe.max_kernel_dim) recipe.max_kernel_dim = USUAL_MAX_KERNEL_DIM;
  CHECK(recipe.mixed || !(recipe.m[1] || recipe.n[1] || recipe.k[1]));
  problem_t* problem = new_zeroed(1, sizeof *problem);
  problem->recipe = recipe;
  problem->shape =
      (c_dbcsr_acc_shape_t){recipe.type, largest(recipe.m), largest(recipe.n), largest(recipe.k),
                            recipe.max_kernel_dim == NEVER_TRANSPOSED ? 0 : recipe.max_kernel_dim};
  return problem;
}

problem_t* problem_create(recipe_t recipe) {
  problem_t* problem = empty_problem(recipe);
  builder_t builder = {.problem = problem,
                       .recipe = &problem->recipe,
                       .random = random_from(recipe.seed),
                       .products = new_zeroed(recipe.size, sizeof(product_t))};
  make_axes(&builder);
  make_runs(&builder);
  make_blocks(&builder);
  allocate_host(builder.recipe, &problem->a, NAN);
  allocate_host(builder.recipe, &problem->b, NAN);
  allocate_host(builder.recipe, &problem->c, -0.0);
  store_a(&builder);
  store_c(&builder);
  compute_reference(&builder);
  reorder(&builder);
  upload_operands(&builder);
  upload_stack(&builder);
  if (recipe.route != AS_STACK) upload_batch(problem);
  for (int l = 0; l < MAX_KINDS; l++)
    for (int i = 0; i < MAX_KINDS; i++) free(builder.a[l][i].values), free(builder.b[l][i].values);
  free(builder.products);
  return problem;
}

void problem_free(problem_t* problem) {
  const operand_t* operands[] = {&problem->a, &problem->b, &problem->c};
  for (int i = 0; i < COUNT_OF(operands); i++) {
    if (!problem->recipe.arena) free_device(operands[i]->device);
    free(operands[i]->host);
  }
  free_device(problem->dev_triples);
  free_device(problem->dev_batch_entries);
  free(problem->batch_entries);
  free(problem->increase);
  free(problem->entries);
  free(problem->triples);
  free(problem);
}
