/* Template: the discrepancy kernels. With parameters p, each coordinate gives the factor
 * p0 + p1 (|x - 1/2| + |y - 1/2|) + p2 (x + y) + p3 |x - y| + p4 |x - y|^2. */
INLINE VEC F(product_values)(const formula *k, const REAL *a, size_t step, const REAL *b) {
  const double *const p = k->parameters;
  VEC product = F(all)(1);
  for (size_t d = 0; d < k->dims; d++) {
    const VEC x = F(all)((double)a[d * step]);
    const VEC y = F(load)(b + d * TILE);
    const VEC off_centre = F(abs)(x - (REAL)0.5) + F(abs)(y - (REAL)0.5);
    const VEC gap = F(abs)(x - y);
    product *= (REAL)p[0] + (REAL)p[1] * off_centre + (REAL)p[2] * (x + y) +
               gap * ((REAL)p[3] + (REAL)p[4] * gap);
  }
  return product;
}
