#include "observe/prediction.h"

#include "model/reference.h"

#include <math.h>
#include <stdlib.h>

/* What the ends of the type's range can do to one sum. */
typedef struct extremes {
  double up, down;  /* bounds for how far any intermediate result gets from 0 */
  double underflow; /* a further tolerance, in units of the smallest number */
  bool poisoned;    /* by an operand that is not finite */
} extremes_t;

static batch_t batch_on(const prediction_t* prediction, const placed_product_t* placed) {
  batch_t batch = *prediction->batch;
  batch.a = placed->a;
  batch.b = placed->b;
  return batch;
}

/* ---- Rounding ---- */

/* The tolerance is the worst case of any order, so that no input raises a false alarm. It goes by the number,
 * since blocks may overlap. */
status_t prediction_make(prediction_t* prediction) {
  const type_t type = prediction->batch->type;
  const size_t parts = type_parts(type), count = prediction->elements * parts;
  const double epsilon = scalar_epsilon(type);
  double* additions = NULL;
  ALLOCATE(prediction->expected, count);
  ALLOCATE(prediction->tolerance, count);
  ALLOCATE(additions, count);
  for (size_t i = 0; i < count; i++) {
    prediction->expected[i] = scalar_read(type, prediction->c, i);
    prediction->tolerance[i] = epsilon * fabs(prediction->expected[i]);
  }
  for (int entry = 0; entry < prediction->batch->size; entry++) {
    const placed_product_t* placed = &prediction->products[entry];
    const product_t* product = &placed->product;
    if (product_is_empty(product)) continue;
    const batch_t batch = batch_on(prediction, placed);
    const size_t first = placed->c * parts, end = first + parts * product->m * product->n;
    reference_add(&batch, product, epsilon, prediction->expected + first, prediction->tolerance + first);
    for (size_t i = first; i < end; i++) additions[i] += (double)parts * product->k;
  }
  for (size_t i = 0; i < count; i++) prediction->tolerance[i] *= ROUNDINGS_OF_A_TERM + additions[i];
  free(additions);
  return 0;
}

/* ---- Overflow and underflow ---- */

static double largest_of(type_t type) { return type_is_double(type) ? DBL_MAX : FLT_MAX; }

/* A sum whose bound stays below this is not rounded up to an infinity. */
static double safe_limit(type_t type) {
  static const double ROOM_FOR_ROUNDING = 0.1;
  return largest_of(type) * (1 - ROOM_FOR_ROUNDING);
}

static double smallest_of(type_t type) { return type_is_double(type) ? DBL_TRUE_MIN : FLT_TRUE_MIN; }

static double size_of(number_t number) { return fabs(number.real) + fabs(number.imaginary); }
static bool is_finite(number_t number) { return isfinite(number.real) && isfinite(number.imaginary); }

/* A sign of 0 stands for either. A size that is NaN may become anything. */
static void reach(extremes_t* extremes, double size, double sign) {
  if (isnan(size)) {
    size = INFINITY;
    sign = 0;
  }
  if (sign >= 0) extremes->up += size;
  if (sign <= 0) extremes->down += size;
}

/* A kernel may apply alpha to either operand, to the term, or to a sum of terms. */
static void add_term(const prediction_t* prediction, number_t x, number_t y, extremes_t* extremes) {
  const batch_t* batch = prediction->batch;
  const number_t alpha = {batch->alpha[0], batch->alpha[1]};
  const double scale = size_of(alpha), growth = scale <= 1 ? 1 : scale;
  const double larger = fmax(size_of(x), size_of(y));
  const bool has_sign = !type_is_complex(batch->type) && scale != 0;
  const double sign = has_sign ? copysign(1, x.real) * copysign(1, y.real) * copysign(1, alpha.real) : 0;
  reach(extremes, size_of(x) * size_of(y) * growth, sign);
  if (scale > 1 && larger * scale > largest_of(batch->type)) reach(extremes, INFINITY, 0);

  extremes->underflow += growth * (batch_is_scaled(batch) ? 1 + larger : 1);
  /* With an alpha of 0, the operands need not be read. */
  if (scale != 0 && !(is_finite(x) && is_finite(y) && is_finite(alpha))) extremes->poisoned = true;
}

static void add_product(prediction_t* prediction, const placed_product_t* placed) {
  const batch_t batch = batch_on(prediction, placed);
  const product_t* product = &placed->product;
  const size_t m = product->m, n = product->n, k = product->k, parts = type_parts(batch.type);
  for (size_t j = 0; j < n; j++)
    for (size_t l = 0; l < k; l++)
      for (size_t i = 0; i < m; i++)
        for (size_t part = 0; part < parts; part++)
          add_term(prediction, element_of_a(&batch, product, i, l), element_of_b(&batch, product, l, j),
                   &prediction->extremes[(placed->c + i + j * m) * parts + part]);
}

static status_t find_extremes(prediction_t* prediction) {
  const type_t type = prediction->batch->type;
  const size_t count = prediction->elements * type_parts(type);
  ALLOCATE(prediction->extremes, count);
  for (size_t i = 0; i < count; i++) {
    const double before = scalar_read(type, prediction->c, i);
    reach(&prediction->extremes[i], fabs(before), before);
    prediction->extremes[i].poisoned = !isfinite(before);
  }
  for (int entry = 0; entry < prediction->batch->size; entry++)
    add_product(prediction, &prediction->products[entry]);
  return 0;
}

static bool follows_from_extremes(const prediction_t* prediction, size_t index, double actual) {
  const type_t type = prediction->batch->type;
  const extremes_t* extremes = &prediction->extremes[index];
  const bool overflows_up = extremes->up >= safe_limit(type);
  const bool overflows_down = extremes->down >= safe_limit(type);
  if (isnan(actual)) return overflows_up && overflows_down;
  if (isinf(actual)) return actual > 0 ? overflows_up : overflows_down;
  if (extremes->poisoned) return false;

  const double expected = prediction->expected[index];
  const double underflow = extremes->underflow * smallest_of(type);
  const double tolerance = prediction->tolerance[index] + ROUNDINGS_OF_A_TERM * underflow;
  if (isfinite(expected) && isfinite(tolerance)) return fabs(actual - expected) <= tolerance;
  /* Our own order has overflowed. Another may avoid that by cancelling, by scaling first, or by rounding. */
  const bool may_cancel = extremes->up > 0 && extremes->down > 0;
  return may_cancel || batch_is_scaled(prediction->batch) || fabs(actual) >= safe_limit(type);
}

status_t prediction_allows(prediction_t* prediction, size_t index, double actual, bool* possible) {
  const double tolerance = prediction->tolerance[index];
  *possible = isfinite(tolerance) && fabs(actual - prediction->expected[index]) <= tolerance;
  if (*possible) return 0;
  if (!prediction->extremes) TRY(find_extremes(prediction));
  *possible = follows_from_extremes(prediction, index, actual);
  return 0;
}

void prediction_free(prediction_t* prediction) {
  free(prediction->expected);
  free(prediction->tolerance);
  free(prediction->extremes);
}
