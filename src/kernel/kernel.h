/* A kernel over the rows of one table. Solvers see it only through blocks of its values. */
#ifndef MMDQUANT_KERNEL_H
#define MMDQUANT_KERNEL_H

#include "base/runtime.h"

enum {
  TILE = 32,  /* points packed side by side: two of the widest vectors */
  SPAN = 256, /* columns of a block: its values stay in the first-level cache */
  BLOCK_ROWS = 4
};

typedef enum {
  KERNEL_ENERGY, /* -r, which equals |x| + |y| - r wherever weights have a fixed sum */
  KERNEL_GAUSSIAN,
  KERNEL_IMQ,
  KERNEL_MATERN,
  KERNEL_PRODUCT,
  KERNEL_STEIN,
  KERNEL_LOOKUP
} kernel_family;

/* Writes k(a[i], b[j]) to out[i * SPAN + j]. */
typedef void (*kernel_lookup)(const void *source, const int *a, size_t a_count, const int *b,
                              size_t b_count, double *out);

typedef struct {
  kernel_family family;
  size_t rows;
  size_t dims;              /* 0 for a lookup */
  const double *points;     /* row i starts at points[i * dims] */
  size_t coded;             /* the last `coded` coordinates are category codes */
  const double *mismatch;   /* the squared distance between two codes, for each of those */
  const double *parameters; /* radial kernels: 1 / bandwidth, then beta or nu */
  kernel_lookup lookup;
  const void *source;
} kernel;

/* Rows packed for vector loads. Single precision may guide a search; double gives results. */
typedef struct {
  size_t count;
  int *rows;
  double *f64;
  float *f32;
} panel;

typedef enum { F64, F32 } precision;

static inline size_t whole_tiles(size_t count) {
  return ceil_div(count, TILE) * TILE;
}

static inline bool kernel_is_radial(const kernel *k) {
  return k->family <= KERNEL_MATERN;
}

static inline const double *kernel_point(const kernel *k, int row) {
  return k->points + (size_t)row * k->dims;
}

/* Roughly the nanoseconds that one value takes. */
static inline double kernel_work(const kernel *k) {
  return 0.5 + 0.05 * (double)k->dims;
}

panel panel_create(const runtime *rt, const kernel *k, size_t capacity, precision kind);
/* NULL `rows` stands for 0, 1, 2 and so on. */
void panel_fill(panel *p, const kernel *k, const int *rows, size_t count);
/* Creates and fills an exact panel. That can take long, so it allows an interrupt. */
panel panel_of(const runtime *rt, const kernel *k, const int *rows, size_t count);

/* Both write a block of at most BLOCK_ROWS by SPAN values to out[i * SPAN + j]. Its columns are
 * the slots of `p` from `from`, a multiple of TILE, on; the count is returned. They also fill the
 * rest of the last tile, with finite values. */
size_t kernel_block(const kernel *k, const int *rows, size_t count, const panel *p, size_t from,
                    double *out);
size_t kernel_block_f32(const kernel *k, const int *slots, size_t count, const panel *p,
                        size_t from, float *out);

void kernel_diagonal(const kernel *k, const int *rows, size_t count, panel *tile, double *out);

#endif
