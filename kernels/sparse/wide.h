/* Squared norms. DBCSR's filter rounds them to floats, and sites compare results to the last product. So we
 * round as it does, but keep more bits of the exponent, lest they underflow or overflow.
 *
 * A wide_t is the bits of a positive float, whose exponent may be any number. They compare as integers. */
typedef int64 wide_t;

enum { FLOAT_BITS = 23, FLOAT_UNIT = 1 << FLOAT_BITS, FLOAT_BIAS = 127 };
#define WIDE_HUGE ((wide_t)1 << 38) /* stands for infinity and NaN */
#define WIDE_ZERO (-WIDE_HUGE)

/* A normal float times a power of 2. */
FUNCTION wide_t widen(float value, int exponent) { return as_int(value) + (int64)exponent * FLOAT_UNIT; }
FUNCTION int exponent_of(wide_t wide) { return (int)(wide >> FLOAT_BITS) - FLOAT_BIAS; }
/* From 1 to 2. */
FUNCTION float mantissa_of(wide_t wide) {
  return as_float((int)(wide & (FLOAT_UNIT - 1)) + FLOAT_BIAS * FLOAT_UNIT);
}

/* In 32 bits, which is exact for exponents of up to about 250 either way. */
enum { MOST_NARROW = 0x7ffffffe };
FUNCTION int narrow(wide_t wide) {
  return (int)smaller(larger(wide - FLOAT_BIAS * FLOAT_UNIT, -MOST_NARROW), MOST_NARROW);
}
