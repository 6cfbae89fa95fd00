/* The host works through a small product, or the algebra, in one piece of memory. At each step of the
 * kernel's family, the device gets a copy of that memory and runs the step too. The numbers are small
 * integers, so both must end with the same bytes. */
#include "sparse/check.h"

#include "jit/trial.h"
#include "model/reference.h"
#include "sparse/algebra/numbers.h"
#include "sparse/algebra/sums.h"
#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/matrix/blocks.h"
#include "sparse/matrix/exchange.h"
#include "sparse/product/product.h"
#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>

enum {
  MOST_ROWS = 44,
  MOST_BLOCKS = MOST_ROWS * MOST_ROWS,
  NUMBERS = 1024,
  LARGEST_SIZE = 13,
  ARENA_BYTES = 7 << 18
};

typedef struct {
  engine_t engine; /* first, so that its address is the check's */
  const kernel_t* kernel;
  step_family_t family;
  trial_t* trial;
  int times_checked[NSTEPS];
  dense_form_t form;
  int rows, sizes[MOST_ROWS], row_ptr[MOST_ROWS + 1], col_idx[MOST_BLOCKS], offsets[MOST_BLOCKS];
  double data[NUMBERS];
  _Alignas(super_t) char arena[ARENA_BYTES];
} check_t;

_Static_assert(ARENA_BYTES <= 7 * 16 * TRIAL_LARGEST_BLOCK, "a trial's data must hold the arena");

/* ---- One step on both ---- */

static status_t queue_on_device(check_t* check, step_call_t call, size_t bytes) {
  const step_t* step = &steps[call.step];
  trial_t* trial = check->trial;
  char* pieces[MOST_STEP_BUFFERS + MOST_STEP_WORDS];
  memcpy((void*)pieces, call.args, step->size);
  for (int i = 0; i < step->nbuffers; i++)
    if (pieces[i]) pieces[i] = trial->device_data + (pieces[i] - check->arena);
  call.args = (const void*)pieces;
  TRY(stream_copy(trial->stream, HOST_TO_DEVICE, check->arena, trial->device_data, bytes));
  TRY(check->kernel->recipe.family->launch(check->kernel, trial->stream, &call));
  return stream_copy(trial->stream, DEVICE_TO_HOST, trial->device_data, trial->data, bytes);
}

static status_t run_on_both(engine_t* engine, int step, double width, const void* args) {
  enum { MOST_TIMES = 4 };
  check_t* check = (check_t*)engine;
  if (family_of_call(step, args) != check->family || check->times_checked[step]++ >= MOST_TIMES)
    return step_on_host(engine, step, width, args);
  const size_t bytes = engine->pool.arena_used;
  TRY(trial_wait(check->trial, queue_on_device(check, (step_call_t){step, width, args}, bytes)));
  TRY(step_on_host(engine, step, width, args));
  if (memcmp(check->trial->data, check->arena, bytes) == 0) return 0;
  return fail(DBCSR_ACC_ERROR_KERNEL, "its check gave other bytes than the host in the step %s",
              steps[step].name);
}

/* ---- The product ---- */

static bool checks_a_method(const check_t* check) {
  return check->family == DIRECT_STEP || check->family == DENSE_STEP;
}

/* The kernel of a method serves all that it can. Other kernels see a little of each method. */
static bool offers(engine_t* engine, step_family_t family, double flops, dense_form_t* form) {
  (void)flops;
  const check_t* check = (const check_t*)engine;
  *form = check->form;
  return !checks_a_method(check) || family == check->family;
}

static portions_t portions_for(const check_t* check, int round) {
  enum { DEAR = 1 << 20 };
  const bool is_method = checks_a_method(check);
  return (portions_t){.candidates = round && !is_method ? 200 : 1000,
                      .products = 200,
                      .tries_all_strips = !round || is_method,
                      .shortest_run = 1,
                      .least_uniform_cost = 2e5,
                      .most_packed = ARENA_BYTES,
                      .costs = {.entry = DEAR, .test = 1, .dense_flop = 1, .direct_flop = 2}};
}

/* The commonest size fills two strips. The kernel of a method gets the sizes that it is for. Gives how rare
 * blocks are. */
static int choose_sizes(check_t* check) {
  enum { RARE_EVERY = 5, METHOD_ROWS = 7 };
  const int own_sizes[] = {LARGEST_SIZE, LARGEST_SIZE, 5}, rare_sizes[] = {3, 0, 2};
  const bool is_method = checks_a_method(check);
  check->rows = is_method ? METHOD_ROWS : MOST_ROWS;
  for (int row = 0; row < check->rows; row++)
    check->sizes[row] = is_method ? own_sizes[row % 3] : row % RARE_EVERY ? 1 : rare_sizes[row % 3];
  return is_method ? 1 : 6;
}

/* The blocks overlap. With a symmetry they lie in the upper half. */
static csr_t make_sample(check_t* check, type_t type, bool is_upper) {
  enum { VALUES = 5, GAP_EVERY = 11 };
  trial_t* trial = check->trial;
  const int elements = NUMBERS / type_parts(type), one_in = choose_sizes(check), rows = check->rows;
  int blocks = 0;
  for (int row = 0; row < rows; row++) {
    for (int column = rows - 1; column >= (is_upper ? row : 0); column--) {
      const bool are_rare = check->sizes[row] > 1 && check->sizes[column] > 1;
      if ((!are_rare && trial_random_below(trial, one_in)) || (row * rows + column) % GAP_EVERY == 1)
        continue;
      check->col_idx[blocks] = column;
      check->offsets[blocks++] = trial_random_below(trial, elements - LARGEST_SIZE * LARGEST_SIZE);
    }
    check->row_ptr[row + 1] = blocks;
  }
  for (int i = 0; i < NUMBERS; i++) scalar_write(type, check->data, i, trial_random_below(trial, VALUES) + 1);
  return (csr_t){type,           0,
                 rows,           rows,
                 blocks,         elements,
                 check->sizes,   check->sizes,
                 check->row_ptr, check->col_idx,
                 check->offsets, check->data};
}

static type_t type_of_round(const check_t* check, int round) {
  const type_t type = check->kernel->recipe.type;
  if (!round) return type;
  return type_is_double(type) ? dbcsr_type_complex_8 : dbcsr_type_complex_4;
}

static status_t export_in_parts(check_t* check, const matrix_t* matrix) {
  engine_t* engine = &check->engine;
  parts_t parts = {.nparts = 2 * LARGEST_SIZE + 1};
  block_list_t list = {0};
  TRY(transfer_up(engine, check->sizes, sizeof check->sizes, (void*)&parts.row_parts));
  parts.column_parts = parts.row_parts;
  TRY(SCRATCH(engine, parts.nparts + 1, &parts.first_blocks));
  TRY(SCRATCH(engine, parts.nparts + 1, &parts.first_elements));
  TRY(SCRATCH(engine, matrix->pattern.nblocks, &list.blocks));
  TRY(pool_scratch(engine, matrix_bytes(matrix), (void*)&list.values));
  TRY(blocks_export(engine, matrix, parts, list));
  /* Only a larger matrix would need this by itself. */
  list_t keys = {NULL, matrix->pattern.nblocks};
  TRY(SCRATCH(engine, keys.size, &keys.records));
  return RUN(engine, key_block, 1, list.blocks, matrix->rows->view, matrix->columns->view, keys.records,
             keys.size);
}

/* The first round is general. The second is Hermitian, limited and filtered, and complex if the kernel can
 * be. */
static status_t multiply(check_t* check, int round, sparse_product_t* product, matrix_t* result) {
  engine_t* engine = &check->engine;
  engine->type = type_of_round(check, round);
  const csr_t csr = make_sample(check, engine->type, round);
  /* The threshold lies among the products, so that some are skipped. */
  const double eps = checks_a_method(check) ? 4000.1 * type_parts(engine->type) : 270.1;
  const options_t options =
      round ? (options_t){.filter_eps = eps, .transa = 'C', .rows = {1, 0}, .wanted_parts = "\1"}
            : (options_t){.filter_eps = check->family == DIRECT_STEP ? eps : 0};
  const bool is_complex = type_is_complex(engine->type);
  matrix_t x = {.symmetry = round ? TRANSPOSED | CONJUGATED : 0};
  TRY(exchange_upload(engine, &csr, &x));
  TRY(product_begin(engine, (const double[]){3, is_complex}, &x, &options, product));
  product->portions = portions_for(check, round);
  TRY(product_add(engine, product, (const double[]){2, is_complex}, &x, &x));
  TRY(product_finish(engine, product, result));
  return export_in_parts(check, result);
}

/* ---- The algebra ---- */

/* Only larger matrices would fill whole chunks, or need keys, by themselves. */
static status_t act_as_if_large(check_t* check, const pattern_t* pattern, const double alpha[2]) {
  enum { WHOLE_CHUNKS = 2 };
  engine_t* engine = &check->engine;
  const type_t type = check->kernel->recipe.type;
  const int64 count = (int64)(sizeof(pack_t) * WHOLE_CHUNKS * CHUNK_PACKS / type_size(type)) + 2;
  void *large = NULL, *target = NULL;
  TRY(pool_scratch(engine, count * type_size(type), (void*)&large));
  TRY(pool_scratch(engine, count * type_size(type), (void*)&target));
  for (int i = 0; i < count; i++)
    scalar_write(type, large, i, trial_random_below(check->trial, LARGEST_SIZE));
  const factor_t factor = {scalar_of(type, alpha[0]), scalar_of(type, alpha[1])};
  TRY(RUN(engine, combine_chunk, CHUNK_LANES, large, large, target, WHOLE_CHUNKS + 1, count, factor, factor));
  TRY(RUN(engine, combine_chunk, CHUNK_LANES, large, NULL, target, WHOLE_CHUNKS + 1, count, factor, factor));
  const spread_t spread = {2, 2 * IN_FLIGHT, count};
  TRY(RUN(engine, dot_packs, 1, large, large, target, STRIP, type_parts(engine->type), spread, factor.real));
  const super_t* supers = pattern->index.grid.supers;
  return RUN(engine, key_supers, 1, supers + 1, supers, target, pattern->nsupers + 1, 1);
}

/* The first round is real. The second is complex, and leaves out the absolute values, which are not exact. */
static status_t do_algebra(check_t* check, int round) {
  engine_t* engine = &check->engine;
  engine->type = type_of_round(check, round);
  const double alpha[] = {2, round}, beta[] = {-3, 0};
  matrix_t x = {0}, half = {.symmetry = TRANSPOSED | CONJUGATED}, sum, multiple;
  csr_t csr = make_sample(check, engine->type, false);
  TRY(exchange_upload(engine, &csr, &x));
  csr = make_sample(check, engine->type, true);
  TRY(exchange_upload(engine, &csr, &half));
  TRY(algebra_add(engine, alpha, x, beta, half, &sum));
  TRY(act_as_if_large(check, &sum.pattern, alpha));
  double numbers[2], product[NUMBERS];
  TRY(algebra_scale(engine, alpha, x, &multiple));
  TRY(algebra_dot(engine, x, multiple, numbers));
  TRY(algebra_dot(engine, x, sum, numbers));
  TRY(algebra_dot(engine, half, half, numbers));
  TRY(algebra_trace(engine, &sum, numbers));
  TRY(algebra_multiply_vectors(engine, sum, 2, check->data, product));
  if (round) return 0;
  TRY(algebra_max_norm(engine, &sum, numbers));
  TRY(algebra_gershgorin(engine, &sum, numbers));
  for (int step = 0; step < NSTEPS; step++)
    if (steps[step].family == ALGEBRA_STEPS && !check->times_checked[step])
      return fail(DBCSR_ACC_ERROR_KERNEL, "its check left out the step %s", steps[step].name);
  return 0;
}

status_t sparse_check(const kernel_t* kernel, step_family_t family, const dense_form_t* form, trial_t* trial,
                      int round) {
  static const dense_form_t small_form = {{{8, 2, 4, 1, 2}, {4, 2, 4, 2, 2}}, 1};
  check_t* check = calloc(1, sizeof *check);
  if (!check) return fail_host_memory(sizeof *check);
  engine_t* engine = &check->engine;
  *engine =
      (engine_t){.run = run_on_both,
                 .offers = offers,
                 .pool = {ADDRESS_MAP_INITIALIZER, .arena = {.start = check->arena, .size = ARENA_BYTES}}};
  check->kernel = kernel;
  check->family = family;
  check->trial = trial;
  check->form = form ? *form : small_form;
  sparse_product_t product = {0};
  matrix_t result = {0};
  const status_t status =
      family == ALGEBRA_STEPS ? do_algebra(check, round) : multiply(check, round, &product, &result);
  product_release(engine, &product);
  matrix_release(engine, &result);
  axes_forget(engine);
  pool_end_call(engine);
  pool_trim(engine);
  free(check);
  return status;
}
