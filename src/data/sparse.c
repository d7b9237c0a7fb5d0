#include "data/sparse.h"

double sparse_dot(sparse_vector a, const double *dense) {
  double sum = 0;
  for (size_t e = 0; e < a.count; e++) {
    sum += a.value[e] * dense[a.at[e]];
  }
  return sum;
}

void sparse_add(double *dense, double factor, sparse_vector a) {
  for (size_t e = 0; e < a.count; e++) {
    dense[a.at[e]] += factor * a.value[e];
  }
}

double sparse_squared_distance(sparse_vector a, sparse_vector b) {
  double sum = 0;
  for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
    const bool in_a = j == b.count || (i < a.count && a.at[i] <= b.at[j]);
    const bool in_b = i == a.count || (j < b.count && b.at[j] <= a.at[i]);
    const double gap = (in_a ? a.value[i] : 0) - (in_b ? b.value[j] : 0);
    sum += gap * gap;
    i += in_a;
    j += in_b;
  }
  return sum;
}
