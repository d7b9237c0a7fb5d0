/* Template: the loops that exist in double precision only. simd.h says what each computes. */
static TARGET double clipped_sum(const double *values, size_t length, double shift, double cap,
                                 double *inside) {
  VEC sum = {0};
  VEC count = {0};
  for (size_t j = 0; j < length; j += LANES) {
    VEC x = {0};
    if (j + LANES <= length) {
      x = F(load)(values + j) - shift;
    } else {
      for (size_t lane = 0; j + lane < length; lane++) {
        x[lane] = values[j + lane] - shift;
      }
    }
    const BITS positive = (BITS)(x > 0);
    sum += F(where)(positive, F(min)(x, F(all)(cap)));
    count += F(where)(positive & (BITS)(x < cap), F(all)(1));
  }
  *inside = F(lane_sum)(count);
  return F(lane_sum)(sum);
}

typedef float narrowed __attribute__((vector_size(VECTOR_BYTES / 2)));

static TARGET void narrow(const double *values, const double *origin, size_t length, float *out) {
  size_t j = 0;
  for (; j + LANES <= length; j += LANES) {
    const narrowed x = __builtin_convertvector(F(load)(values + j) - F(load)(origin + j), narrowed);
    memcpy(out + j, &x, sizeof x);
  }
  for (; j < length; j++) {
    out[j] = (float)(values[j] - origin[j]);
  }
}

static TARGET void add_widened(double *sum, const float *values, size_t length) {
  size_t j = 0;
  for (; j + LANES <= length; j += LANES) {
    narrowed x;
    memcpy(&x, values + j, sizeof x);
    F(store)(sum + j, F(load)(sum + j) + __builtin_convertvector(x, VEC));
  }
  for (; j < length; j++) {
    sum[j] += (double)values[j];
  }
}

/* Coordinates take turns among CHAINS sums, so that none waits for the one before. */
static TARGET void project(const double *point, size_t dims, const double *directions,
                           double *out) {
  enum { CHAINS = 4 };
  UNROLL for (size_t j = 0; j < DIRECTIONS; j += LANES) {
    VEC sums[CHAINS] = {{0}, {0}, {0}, {0}};
    size_t d = 0;
    for (; d + CHAINS <= dims; d += CHAINS) {
      UNROLL for (size_t s = 0; s < CHAINS; s++) {
        sums[s] += point[d + s] * F(load)(directions + (d + s) * DIRECTIONS + j);
      }
    }
    for (; d < dims; d++) {
      sums[0] += point[d] * F(load)(directions + d * DIRECTIONS + j);
    }
    F(store)(out + j, (sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
}

/* From the half angle, which needs no test of the quadrant. */
static TARGET void sin_cos(const double *turns, size_t length, double *sine, double *cosine) {
  for (size_t j = 0; j < length; j += LANES) {
    const VEC x = F(load)(turns + j);
    const VEC rest = x - ((x + F(rounder)()) - F(rounder)());
    const VEC half = PI * F(where)((BITS)(F(abs)(rest) <= 0.5), rest);
    const VEC half_sine = half * F(taylor)(-half * half, 1, 2, 10);
    const VEC half_cosine = F(taylor)(-half * half, 0, 2, 10);
    F(store)(sine + j, 2 * half_sine * half_cosine);
    F(store)(cosine + j, 1 - 2 * half_sine * half_sine);
  }
}

static TARGET void signed_root(double *values, size_t length) {
  for (size_t j = 0; j < length; j += LANES) {
    const VEC x = F(load)(values + j);
    const BITS sign = (BITS)x & (BITS)F(all)(-0.0);
    F(store)(values + j, (VEC)((BITS)F(sqrt)(F(abs)(x)) | sign));
  }
}

static TARGET void radial_derivative(const formula *k, const double *values, double *negated) {
  for (size_t j = 0; j < SPAN; j += LANES) {
    F(store)(negated + j, F(radial_derivative)(k, -F(load)(negated + j), F(load)(values + j)));
  }
}
