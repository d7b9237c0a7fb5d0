/* Checks the numeric core against plain scalar formulas, without R, so that it can run on an
 * emulated processor. It takes the portable path, since nothing here selects another. */
#include "kernel/products.h"
#include "weights/prox.h"
#include "blocks/driver.h"
#include "search/row_solver.h"
#include "kernel/random_features.h"

#include <R_ext/Lapack.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 301, DIMS = 3, PICKS = 7 };

static double cube[ROWS * DIMS];
static int failures;

static void *allocate(size_t bytes) {
  void *const memory = malloc(bytes);
  if (!memory) {
    abort();
  }
  return memory;
}

/* The core's one call to LAPACK serves tables of many blocks, and these checks have none. */
void F77_NAME(dpotrf)(const char *triangle, const int *size, double *matrix, const int *stride,
                      int *failed, size_t length) {
  (void)triangle, (void)size, (void)matrix, (void)stride, (void)failed, (void)length;
  abort();
}

/* Nothing is freed before the program ends. */
static void *mark(void) {
  return NULL;
}

static void release(const void *since) {
  (void)since;
}

static const runtime rt = {.allocate = allocate, .mark = mark, .release = release, .threads = 2};

/* Unlike fmax(), it keeps a NaN. */
static double worse(double error, double other) {
  return isnan(error) || error > fabs(other) ? error : fabs(other);
}

static void expect_small(const char *subject, const char *what, double error, double limit) {
  const bool passed = fabs(error) <= limit;
  printf("%-6s %-10s %-32s %.1e\n", passed ? "ok" : "FAILED", subject, what, error);
  failures += !passed;
}

static double plain_kernel(const kernel *k, int a, int b) {
  double squared = 0;
  double centred = 1;
  for (int d = 0; d < DIMS; d++) {
    const double x = cube[a * DIMS + d];
    const double y = cube[b * DIMS + d];
    squared += (x - y) * (x - y);
    centred *= 1 + (fabs(x - 0.5) + fabs(y - 0.5) - fabs(x - y)) / 2;
  }
  const double r = sqrt(squared) * k->parameters[0];
  switch (k->family) {
  case KERNEL_ENERGY:
    return -sqrt(squared);
  case KERNEL_GAUSSIAN:
    return exp(-r * r / 2);
  case KERNEL_IMQ:
    return pow(1 + r * r, -k->parameters[1]);
  case KERNEL_MATERN:
    return (1 + sqrt(5) * r + 5 * r * r / 3) * exp(-sqrt(5) * r);
  default:
    return centred;
  }
}

static void plain_embedding(const kernel *k, double *embedding) {
  for (int a = 0; a < ROWS; a++) {
    embedding[a] = 0;
    for (int b = 0; b < ROWS; b++) {
      embedding[a] += plain_kernel(k, a, b) / ROWS;
    }
  }
}

static double plain_squared_mmd(const kernel *k, const double *embedding, const int *rows) {
  double sum = 0;
  for (int a = 0; a < ROWS; a++) {
    sum += embedding[a] / ROWS;
  }
  for (int i = 0; i < PICKS; i++) {
    sum -= 2 * embedding[rows[i]] / PICKS;
    for (int j = 0; j < PICKS; j++) {
      sum += plain_kernel(k, rows[i], rows[j]) / (PICKS * PICKS);
    }
  }
  return sum;
}

static void check_values(const char *name, const kernel *k, const double *embedding) {
  panel exact = panel_create(&rt, k, ROWS, F64);
  panel rough = panel_create(&rt, k, ROWS, F32);
  panel_fill(&exact, k, NULL, ROWS);
  panel_fill(&rough, k, NULL, ROWS);
  double *const gram = ALLOCATE(&rt, double, (size_t)ROWS *ROWS);
  fill_gram(&rt, k, exact.rows, ROWS, &exact, gram);
  double weights[ROWS];
  double exact_error = 0;
  double rough_error = 0;
  for (int a = 0; a < ROWS; a++) {
    float values[BLOCK_ROWS * SPAN];
    kernel_block_f32(k, &a, 1, &rough, 0, values);
    for (int b = 0; b < ROWS; b++) {
      exact_error = worse(exact_error, gram[a * ROWS + b] - plain_kernel(k, a, b));
      rough_error = worse(rough_error, b < SPAN ? (double)values[b] - plain_kernel(k, a, b) : 0);
    }
    weights[a] = 1.0 / ROWS;
  }
  double product[ROWS] = {0};
  add_self_product(&rt, k, weights, &exact, ALLOCATE(&rt, double, self_product_scratch(ROWS)),
                   product);
  double product_error = 0;
  for (int a = 0; a < ROWS; a++) {
    product_error = worse(product_error, product[a] - embedding[a]);
  }
  expect_small(name, "values in double precision", exact_error, 1e-14);
  expect_small(name, "values in single precision", rough_error, 1e-5);
  expect_small(name, "mean embedding", product_error, 1e-13);
}

static void check_features(const char *name, const kernel *k, const double *embedding) {
  enum { BATCHES = 40 };
  const int rows[PICKS] = {0, 1, 2, 3, 4, 5, 6};
  const measure all = {.count = ROWS, .scale = -1.0 / ROWS};
  const measure some = {.rows = rows, .count = PICKS, .scale = 1.0 / PICKS};
  features basis = features_create(&rt, k, ROWS, true);
  rng stream = {2};
  double mean = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    double *const sketch = ZEROS(&rt, double, features_sketch_size(&basis));
    double norms[MAX_GROUPS];
    features_draw(&basis, MAX_GROUPS, &stream);
    features_add(&rt, &basis, &all, sketch);
    features_add(&rt, &basis, &some, sketch);
    features_norms(&basis, sketch, norms);
    for (int group = 0; group < MAX_GROUPS; group++) {
      mean += norms[group] / (BATCHES * MAX_GROUPS);
    }
  }
  expect_small(name, "random features", mean / plain_squared_mmd(k, embedding, rows) - 1, 0.25);
}

/* The largest share of the squared MMD that one exchange saves; infinite if a row repeats. */
static double best_exchange(const kernel *k, const double *embedding, int *rows) {
  const double before = plain_squared_mmd(k, embedding, rows);
  double gain = 0;
  for (int row = 0; row < ROWS; row++) {
    int holders = 0;
    for (int pick = 0; pick < PICKS; pick++) {
      holders += rows[pick] == row;
    }
    if (holders > 1) {
      return INFINITY;
    }
    for (int pick = 0; holders == 0 && pick < PICKS; pick++) {
      const int holder = rows[pick];
      rows[pick] = row;
      gain = fmax(gain, before - plain_squared_mmd(k, embedding, rows));
      rows[pick] = holder;
    }
  }
  return gain / before;
}

static void check_engine(const char *name, const kernel *k, const double *embedding) {
  const int n_pick = PICKS;
  const double grid[] = {0.3, 0.6, 1, 2};
  const subset_problem problem = {k, {NULL, 1.0 / ROWS, embedding}, {NULL, 1, &n_pick}, PICKS};
  const path_plan path = {grid, .steps = 4, .opening = 1, .relative = true, .iterations = 20};
  const stage_plan exchange = {
      .sweeps = 20, .batch = 48, .shortlist = 23, .coverage = 1, .passes = 30};
  stage_plan stages[] = {
      {&path, .sweeps = 1, .batch = 8, .shortlist = 3, .coverage = 1}, exchange, exchange};
  stages[1].cooling = (schedule){0.15, 0.015};
  const search_plan search = {.stages = stages, .count = 3};
  const block_solver solver = row_solver(&search);
  const block_list list = cut_blocks(&rt, &problem, &(measure){.count = ROWS}, ROWS, (rng){3});
  int rows[4][PICKS];
  double seconds[4] = {0};
  solve_blocks(&rt, &problem, &list, &(driver_plan){.chains = 1}, &solver, (rng){3},
               (solution){(int *)rows, PICKS, seconds, NULL});
  const double ratio =
      plain_squared_mmd(k, embedding, rows[3]) / plain_squared_mmd(k, embedding, rows[0]);
  expect_small(name, "the engine against greedy", ratio, 1);
  expect_small(name, "the gain of one more exchange", best_exchange(k, embedding, rows[3]), 1e-3);
}

/* The prox is the isotonic regression of the ranked values
 * less their share of the penalty, here from its max-min formula, then shifted and clipped. */
static void check_prox(void) {
  enum { SIZE = 21 };
  const simplex set = {SIZE, 0.07, 1, 0};
  const double lambda = 0.004;
  double values[SIZE];
  double found[SIZE];
  double fitted[SIZE];
  for (int i = 0; i < SIZE; i++) {
    values[i] = (i > 0 ? values[i - 1] : 0) + 0.05 * pow(cube[i], 3);
    found[i * 8 % SIZE] = values[i];
  }
  for (int i = 0; i < SIZE; i++) {
    fitted[i] = -INFINITY;
    for (int first = 0; first <= i; first++) {
      double least = INFINITY;
      double sum = 0;
      for (int last = first; last < SIZE; last++) {
        sum += values[last] - lambda * (2 * last + 1 - SIZE);
        least = last < i ? least : fmin(least, sum / (last - first + 1));
      }
      fitted[i] = fmax(fitted[i], least);
    }
  }
  double shift = 0;
  for (int halving = 0; halving < 60; halving++) {
    double total = 0;
    for (int i = 0; i < SIZE; i++) {
      total += fmin(fmax(fitted[i] - shift, 0), set.cap);
    }
    shift += ldexp(total > set.total ? 1 : -1, -halving);
  }
  prox_workspace work = prox_create(&rt, SIZE);
  prox_reset(&work, SIZE);
  prox_combined(found, &set, lambda, &work);
  double error = 0;
  for (int i = 0; i < SIZE; i++) {
    error = worse(error, found[i * 8 % SIZE] - fmin(fmax(fitted[i] - shift, 0), set.cap));
  }
  expect_small("prox", "clustered, on the capped simplex", error, 1e-12);
}

int main(void) {
  static const struct {
    const char *name;
    kernel_family family;
    double parameters[5];
  } cases[] = {
      {"energy", KERNEL_ENERGY, {0}},      {"Gaussian", KERNEL_GAUSSIAN, {4}},
      {"IMQ 0.5", KERNEL_IMQ, {3, 0.5}},   {"IMQ 1.7", KERNEL_IMQ, {3, 1.7}},
      {"Matern", KERNEL_MATERN, {3, 2.5}}, {"centred", KERNEL_PRODUCT, {1, 0.5, 0, -0.5, 0}}};
  runtime_init();
  rng stream = {1};
  for (int i = 0; i < ROWS * DIMS; i++) {
    cube[i] = rng_uniform(&stream);
  }
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    const kernel k = {.family = cases[i].family,
                      .x = {.count = ROWS, .dims = DIMS, .values = cube},
                      .parameters = cases[i].parameters};
    double embedding[ROWS];
    plain_embedding(&k, embedding);
    check_values(cases[i].name, &k, embedding);
    check_engine(cases[i].name, &k, embedding);
    if (kernel_is_radial(&k)) {
      check_features(cases[i].name, &k, embedding);
    }
  }
  check_prox();
  return failures > 0;
}
