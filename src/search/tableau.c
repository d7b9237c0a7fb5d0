#include "search/tableau.h"

#include <string.h>

tableau tableau_create(const runtime *rt, const kernel *k, double ridge, size_t members,
                       size_t candidates) {
  const size_t entries = members * whole_tiles(candidates);
  return (tableau){.k = k,
                   .ridge = ridge,
                   .points = panel_create(rt, k, candidates, F64),
                   .place = ALLOCATE(rt, size_t, members),
                   .in = ALLOCATE(rt, bool, members),
                   .weights = ALLOCATE(rt, double, members),
                   .inverse = ALLOCATE(rt, double, (members * members)),
                   .gram = ALLOCATE(rt, double, entries),
                   .coefficients = ALLOCATE(rt, double, entries),
                   .variance = ALLOCATE(rt, double, candidates),
                   .residual = ALLOCATE(rt, double, candidates),
                   .rows = ALLOCATE(rt, const double *, members),
                   .factors = ALLOCATE(rt, double, members)};
}

static const double *load_gram_row(const runtime *rt, tableau *t, size_t member) {
  double *const row = member_row(t, t->gram, member);
  fill_gram(rt, t->k, t->points.rows + t->place[member], 1, &t->points, row);
  row[t->place[member]] += t->ridge;
  return row;
}

void tableau_start(const runtime *rt, tableau *t, size_t members, size_t first, double mass) {
  t->members = members;
  memset(t->in, 0, members * sizeof(bool));
  memset(t->weights, 0, members * sizeof(double));
  memset(t->inverse, 0, members * members * sizeof(double));
  memset(t->coefficients, 0, members * whole_tiles(t->points.count) * sizeof(double));
  const double *const row = load_gram_row(rt, t, first);
  const double own = row[t->place[first]];
  const double level = t->residual[t->place[first]] - mass * own;
  for (size_t c = 0; c < t->points.count; c++) {
    member_row(t, t->coefficients, first)[c] = 1;
    t->variance[c] += t->ridge - 2 * row[c] + own;
    t->residual[c] -= mass * row[c] + level;
  }
  t->weights[first] = mass;
  t->in[first] = true;
  t->in_count = 1;
}

void tableau_add(const runtime *rt, tableau *t, size_t member) {
  const size_t count = t->points.count;
  const size_t members = t->members;
  const size_t place = t->place[member];
  const double variance = t->variance[place];
  const double weight = t->residual[place] / variance;

  /* The new row is the candidates' covariance with the newcomer, given the members. The sum's
   * multiplier is the constant that makes it 0 at the members. */
  double *const row = member_row(t, t->coefficients, member);
  memcpy(row, load_gram_row(rt, t, member), count * sizeof(double));
  size_t used = 0;
  size_t any_place = 0;
  for (size_t i = 0; i < members; i++) {
    if (t->in[i]) {
      t->rows[used] = member_row(t, t->gram, i);
      t->factors[used++] = -member_row(t, t->coefficients, i)[place];
      any_place = t->place[i];
    }
  }
  simd->combine(row, t->rows, t->factors, used, count);
  const double multiplier = row[any_place];
  const double reciprocal = 1 / variance;
  for (size_t c = 0; c < count; c++) {
    const double covariance = row[c] - multiplier;
    row[c] = covariance * reciprocal;
    t->variance[c] -= covariance * row[c];
    t->residual[c] -= covariance * weight;
  }

  for (size_t i = 0; i < members; i++) {
    t->factors[i] = i == member ? 1 : -member_row(t, t->coefficients, i)[place];
  }
  add_scaled(t->weights, weight, t->factors, members);
  for (size_t i = 0; i < members; i++) {
    add_scaled(t->inverse + i * members, t->factors[i] * reciprocal, t->factors, members);
    if (t->in[i]) {
      add_scaled(member_row(t, t->coefficients, i), t->factors[i], row, count);
    }
  }
  t->in[member] = true;
  t->in_count++;
}

void tableau_remove(tableau *t, size_t member) {
  const size_t count = t->points.count;
  const size_t members = t->members;
  const double variance = member_variance(t, member);
  const double shift = t->weights[member] * variance;
  double *const row = member_row(t, t->coefficients, member);
  for (size_t c = 0; c < count; c++) {
    t->residual[c] += shift * row[c];
    t->variance[c] += variance * row[c] * row[c];
  }
  t->in[member] = false;
  t->in_count--;
  memcpy(t->factors, t->inverse + member * members, members * sizeof(double));
  add_scaled(t->weights, -shift, t->factors, members);
  for (size_t i = 0; i < members; i++) {
    if (t->in[i]) {
      add_scaled(t->inverse + i * members, -t->factors[i] * variance, t->factors, members);
      add_scaled(member_row(t, t->coefficients, i), -t->factors[i] * variance, row, count);
    }
    t->inverse[i * members + member] = t->inverse[member * members + i] = 0;
  }
  t->weights[member] = 0;
  memset(row, 0, count * sizeof(double));
}

bool stays_positive(const tableau *t, size_t member, size_t candidate) {
  const double variance = member_variance(t, member);
  const double own = member_row(t, t->coefficients, member)[candidate];
  const double weight = (t->residual[candidate] + t->weights[member] * variance * own) /
                        (t->variance[candidate] + variance * own * own);
  const double shift = (t->weights[member] - own * weight) * variance;
  for (size_t i = 0; i < t->members; i++) {
    const double moved = t->weights[i] - shift * t->inverse[member * t->members + i] -
                         weight * member_row(t, t->coefficients, i)[candidate];
    if (t->in[i] && i != member && !(moved > 0)) {
      return false;
    }
  }
  return true;
}
