/* Template: the Langevin Stein kernel of (1 + r^2)^(-1/2). A point is its coordinates, in units of
 * the bandwidth, followed by the score there. */
INLINE VEC F(stein_values)(const formula *k, const REAL *a, size_t step, const REAL *b) {
  const size_t dims = k->dims / 2;
  VEC squared = {0};
  VEC drift = F(all)((double)dims);
  VEC scores = {0};
  for (size_t d = 0; d < dims; d++) {
    const VEC gap = F(load)(b + d * TILE) - a[d * step];
    const VEC score = F(load)(b + (dims + d) * TILE);
    squared += gap * gap;
    drift += (score - a[(dims + d) * step]) * gap;
    scores += score * a[(dims + d) * step];
  }
  const VEC inverse = 1 / (1 + squared);
  return F(sqrt)(inverse) * (scores + inverse * (drift - 3 * squared * inverse));
}
