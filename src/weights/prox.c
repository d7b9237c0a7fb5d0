#include "weights/prox.h"

#include "simd/simd.h"

#include <float.h>
#include <math.h>

prox_workspace prox_create(const runtime *rt, size_t capacity) {
  prox_workspace work = {.order = ALLOCATE(rt, keyed, capacity),
                         .scratch = ALLOCATE(rt, keyed, capacity)};
  prox_reset(&work, capacity);
  return work;
}

void prox_reset(prox_workspace *work, size_t size) {
  for (size_t i = 0; i < size; i++) {
    work->order[i].index = i;
  }
  work->shift = 0;
  work->shrink = 1;
}

/* In decreasing order the penalty is linear, so the prox is a shift followed by an isotonic
 * regression, which pools adjacent violators. */
void prox_clustered(double *values, size_t size, double lambda, prox_workspace *work) {
  keyed *const order = work->order;
  for (size_t i = 0; i < size; i++) {
    order[i].key = values[order[i].index];
  }
  sort_decreasing(order, size, work->scratch);

  keyed *const pools = work->scratch; /* each pool's sum and length */
  size_t count = 0;
  for (size_t i = 0; i < size; i++) {
    keyed pool = {order[i].key - lambda * ((double)(size - i - 1) - (double)i), 1};
    while (count > 0 &&
           pools[count - 1].key * (double)pool.index <= pool.key * (double)pools[count - 1].index) {
      count--;
      pool = (keyed){pool.key + pools[count].key, pool.index + pools[count].index};
    }
    pools[count++] = pool;
  }
  for (size_t p = 0, i = 0; p < count; p++) {
    const double mean = pools[p].key / (double)pools[p].index;
    for (const size_t end = i + pools[p].index; i < end; i++) {
      values[order[i].index] = mean;
    }
  }
}

/* The clipped sum is piecewise linear and decreasing in the shift, so Newton's method ends on
 * the root as soon as it reaches the right piece. Bisection guards it. */
static double find_shift(const double *values, const simplex *set, double guess) {
  double low = values[0];
  double high = values[0];
  for (size_t i = 1; i < set->size; i++) {
    low = values[i] < low ? values[i] : low;
    high = values[i] > high ? values[i] : high;
  }
  low -= fmin(set->cap, set->total);
  double shift = fmin(fmax(guess, low), high);
  for (;;) {
    double inside = 0;
    const double excess =
        simd->clipped_sum(values, set->size, shift, set->cap, &inside) - set->total;
    const double newton = inside > 0 ? shift + excess / inside : shift;
    if (fabs(excess) <= 8 * DBL_EPSILON * (set->total + inside * fabs(shift))) {
      return newton;
    }
    low = excess > 0 ? shift : low;
    high = excess > 0 ? high : shift;
    shift = low < newton && newton < high ? newton : low / 2 + high / 2;
    if (!(low < shift && shift < high)) {
      return low;
    }
  }
}

void project_simplex(double *values, const simplex *set, prox_workspace *work) {
  double shift = find_shift(values, set, work->shift);
  /* A large shift has lost the weights' digits, so it is applied and then refined. */
  while (fabs(shift) > 1e6 * set->total && isfinite(shift)) {
    for (size_t i = 0; i < set->size; i++) {
      values[i] -= shift;
    }
    shift = find_shift(values, set, 0);
  }
  const double cap = set->cap;
  /* Where capped weights fill the total, rounding could leave one more above 0. */
  const double rounding = 8 * DBL_EPSILON * set->total;
  for (size_t i = 0; i < set->size; i++) {
    const double shifted = values[i] - shift;
    const double positive = shifted > rounding ? shifted : 0;
    values[i] = positive < cap ? positive : cap;
  }
  work->shift = shift;
}

/* The order matters: the projection keeps the ties and the ranks that clustering made, but
 * clustering would move a projected point off the simplex's faces (Yu 2013). */
void prox_combined(double *values, const simplex *set, double lambda, prox_workspace *work) {
  if (lambda > 0) {
    prox_clustered(values, set->size, lambda, work);
  }
  project_simplex(values, set, work);
}

/* The norm rises with the factor. While the same weights are free, their squared deviations from
 * their mean go with its square, which gives the next trial. Bisection guards it. */
void project_within_ball(const double *values, const simplex *set, prox_workspace *work,
                         double *out) {
  double low = 0;
  double high = INFINITY;
  for (size_t trial = 0; trial < 200; trial++) {
    const double shrink = work->shrink;
    for (size_t i = 0; i < set->size; i++) {
      out[i] = shrink * values[i];
    }
    project_simplex(out, set, work);
    const double excess = simd->dot(out, out, set->size) - set->max_norm2;
    if ((excess <= 0 && shrink == 1) || fabs(excess) <= 1e-13 * set->max_norm2) {
      return;
    }
    double sums[3] = {DBL_MIN, 0, 0}; /* of the free weights' powers */
    for (size_t i = 0; i < set->size; i++) {
      const double free = out[i] > 0 && out[i] < set->cap;
      sums[0] += free;
      sums[1] += free * out[i];
      sums[2] += free * out[i] * out[i];
    }
    const double spread = fmax(sums[2] - sums[1] * sums[1] / sums[0], DBL_MIN);
    const double next = fmin(1, shrink * sqrt(fmax(0, 1 - excess / spread)));
    low = excess < 0 ? shrink : low;
    high = excess < 0 ? high : shrink;
    if (high <= low * (1 + 1e-14)) {
      return;
    }
    work->shrink = low < next && next < high ? next
                   : low > 0                 ? sqrt(low * fmin(high, 1))
                                             : high / 16;
    work->shift *= work->shrink / shrink;
  }
}

void advance(double *last, const double *next, double momentum, size_t size, double *ahead) {
  for (size_t i = 0; i < size; i++) {
    ahead[i] = next[i] + momentum * (next[i] - last[i]);
    last[i] = next[i];
  }
}
