/* Template: vector types and elementary functions. Compilers vectorise none of these at -O2. */
typedef REAL VEC __attribute__((vector_size(VECTOR_BYTES)));
typedef WORD BITS __attribute__((vector_size(VECTOR_BYTES)));

INLINE VEC F(load)(const REAL *from) {
  VEC x;
  memcpy(&x, from, sizeof x);
  return x;
}

INLINE void F(store)(REAL *to, VEC x) {
  memcpy(to, &x, sizeof x);
}

INLINE VEC F(all)(double value) {
  return (REAL)value - (VEC){0};
}

INLINE VEC F(where)(BITS mask, VEC x) {
  return (VEC)(mask & (BITS)x);
}

INLINE VEC F(abs)(VEC x) {
  return F(where)(~(BITS)F(all)(-0.0), x);
}

INLINE VEC F(sqrt)(VEC x) {
#ifdef SQRT_f64
  return (VEC)F(SQRT)(x);
#else
  for (size_t lane = 0; lane < LANES; lane++) {
    x[lane] = (REAL)sqrt((double)x[lane]);
  }
  return x;
#endif
}

INLINE VEC F(min)(VEC x, VEC y) {
#ifdef MIN_f64
  return (VEC)F(MIN)(x, y);
#else
  const BITS less = (BITS)(x < y);
  return (VEC)((less & (BITS)x) | (~less & (BITS)y));
#endif
}

/* Adding this constant rounds to a whole number, and leaves that number in the last bits. */
INLINE VEC F(rounder)(void) {
  return F(all)(IS_F64 ? 0x1.8p52 : 0x1.8p23);
}

/* The sum of x^i / (first + i * step)! over `terms` terms. */
INLINE VEC F(taylor)(VEC x, size_t first, size_t step, size_t terms) {
  static const double factorial[] = {1.0,
                                     1.0,
                                     2.0,
                                     6.0,
                                     24.0,
                                     120.0,
                                     720.0,
                                     5040.0,
                                     40320.0,
                                     362880.0,
                                     3628800.0,
                                     39916800.0,
                                     479001600.0,
                                     6227020800.0,
                                     87178291200.0,
                                     1307674368000.0,
                                     20922789888000.0,
                                     355687428096000.0,
                                     6402373705728000.0,
                                     121645100408832000.0};
  VEC sum = F(all)(1 / factorial[first + (terms - 1) * step]);
  UNROLL for (size_t i = 2; i <= terms; i++) {
    sum = sum * x + (REAL)(1 / factorial[first + (terms - i) * step]);
  }
  return sum;
}

/* Past this, exp(-x) is negligible, and products of it would be slow subnormal numbers. */
INLINE VEC F(decay_limit)(void) {
  return F(all)(IS_F64 ? 600 : 40);
}

/* exp(-x) for x >= 0. */
INLINE VEC F(decay)(VEC x) {
  const double log2_head = 0.693145751953125;
  const double log2_tail = 1.42860682030941723212e-6;
  const VEC power = -F(min)(x, F(decay_limit)());
  const VEC rounded = power * (REAL)(1 / (log2_head + log2_tail)) + F(rounder)();
  const VEC twos = rounded - F(rounder)();
  const VEC rest = power - twos * (REAL)log2_head - twos * (REAL)log2_tail;
  const BITS exponent = (BITS)rounded << (IS_F64 ? 52U : 23U);
  const VEC value = (VEC)((BITS)F(taylor)(rest, 0, 1, IS_F64 ? 14 : 8) + exponent);
  return F(where)((BITS)(x < F(decay_limit)()), value);
}

/* log(x) for x >= 1, from the series of atanh on a mantissa near 1. */
INLINE VEC F(log)(VEC x) {
  const unsigned mantissa_bits = IS_F64 ? 52U : 23U;
  const size_t terms = IS_F64 ? 10 : 5;
  const BITS twos = ((BITS)x - (BITS)F(all)(0.70710678118654752)) >> mantissa_bits;
  const VEC mantissa = (VEC)((BITS)x - (twos << mantissa_bits));
  const VEC ratio = (mantissa - 1) / (mantissa + 1);
  VEC sum = {0};
  UNROLL for (size_t i = 1; i <= terms; i++) {
    sum = sum * (ratio * ratio) + (REAL)(2 / (double)(2 * (terms - i) + 1));
  }
  const VEC exponent = (VEC)((BITS)F(rounder)() + twos) - F(rounder)();
  return exponent * (REAL)0.69314718055994531 + ratio * sum;
}
