/* A kernel over the rows of one table. Solvers see it only through blocks of its values. */
#ifndef MMDQUANT_KERNEL_H
#define MMDQUANT_KERNEL_H

#include "kernel/sparse_panel.h"

/* Writes k(a[i], b[j]) to out[i * SPAN + j], for stored rows. */
typedef void (*kernel_lookup)(const void *source, const int *a, size_t a_count, const int *b,
                              size_t b_count, double *out);

/* What the energy kernel may have besides its distance: see simd/formula.h. */
typedef struct {
  margin_weights weights;
  const double *centre; /* of the numeric coordinates */
  double lift;
  const double *radii; /* of the stored rows */
  /* See kernel/margin_sketch.h. */
  const double *knots;
  size_t lines;
  bool brief_presample;
} margin_terms;

typedef struct {
  kernel_family family;
  const double *parameters;
  point_set x;
  kernel_lookup lookup; /* for points without coordinates */
  const void *source;
  double sparse_work;          /* of one value, for sparse points */
  const margin_terms *margins; /* or NULL */
} kernel;

/* Rows packed for vector loads. Single precision may guide a search; double gives results. */
typedef struct {
  size_t count;
  int *rows;
  double *f64;
  float *f32;
  double *origin;       /* of the single-precision coordinates */
  sparse_panel *sparse; /* in place of all three, for sparse points */
  /* For the margins' terms: the radii, and from `slots` on their inverses. */
  size_t slots;
  double *radii_f64;
  float *radii_f32;
  /* For wide rows: their squared lengths. */
  double *norms_f64;
  float *norms_f32;
} panel;

typedef enum { F64, F32 } precision;

enum { WIDE_DIMS = 48 };

static inline size_t whole_tiles(size_t count) {
  return ceil_div(count, TILE) * TILE;
}

static inline bool kernel_is_radial(const kernel *k) {
  return FAMILIES[k->family].radial;
}

/* Panels of `k` serve this kernel too. */
static inline kernel without_margins(const kernel *k) {
  kernel plain = *k;
  plain.margins = NULL;
  return plain;
}

/* Whether it has all of the margins' terms, and not only that of the radius. */
static inline bool has_column_terms(const kernel *k) {
  return k->margins && k->margins->weights.columns_f64;
}

/* Whether blocks of BLOCK_ROWS are much quicker than single rows: see simd/wide.h. */
static inline bool has_wide_rows(const kernel *k) {
  return kernel_is_radial(k) && k->x.values && k->x.coded == 0 && k->x.dims >= WIDE_DIMS;
}

static inline double kernel_radius(const kernel *k, int row) {
  return k->margins->radii[stored_row(&k->x, row)];
}

static inline const double *kernel_point(const kernel *k, int row) {
  return point_at(&k->x, row);
}

static inline formula kernel_formula(const kernel *k) {
  return (formula){k->family, k->parameters, k->x.dims, k->x.coded, k->x.mismatch};
}

static inline double kernel_work(const kernel *k) {
  if (k->x.sparse) {
    return k->sparse_work;
  }
  const family_traits *const traits = FAMILIES + k->family;
  return (traits->work + traits->work_per_dim * (double)k->x.dims) * (has_column_terms(k) ? 2 : 1);
}

panel panel_create(const runtime *rt, const kernel *k, size_t capacity, precision kind);
/* NULL `rows` stands for 0, 1, 2 and so on. */
void panel_fill(panel *p, const kernel *k, const int *rows, size_t count);
/* Creates and fills a panel in double precision. That can take long, so it allows an interrupt. */
panel panel_of(const runtime *rt, const kernel *k, const int *rows, size_t count);

/* Both write a block of at most BLOCK_ROWS by SPAN values to out[i * SPAN + j]. Its columns are
 * the slots of `p` from `from`, a multiple of TILE, on; the count is returned. They also fill the
 * rest of the last tile, with finite values. */
size_t kernel_block(const kernel *k, const int *rows, size_t count, const panel *p, size_t from,
                    double *out);
size_t kernel_block_f32(const kernel *k, const int *slots, size_t count, const panel *p,
                        size_t from, float *out);
/* The values of one slot with all, to the end of the last tile. */
void kernel_row_f32(const kernel *k, int slot, const panel *p, float *out);

/* The columns from `from` on that many rows should meet before the next ones: at most SPAN, and few
 * enough to stay in the second-level cache. They end at the count of the panel that it returns. */
panel panel_strip(const panel *p, const kernel *k, size_t from, size_t end);

void kernel_diagonal(const kernel *k, const int *rows, size_t count, panel *tile, double *out);

#endif
