#include "kernel/kernel.h"

#include "base/sort.h"

#include <string.h>

/* All but the coordinates. */
static panel bare_panel(const runtime *rt, const kernel *k, size_t capacity, precision kind) {
  const size_t slots = whole_tiles(capacity);
  return (panel){.rows = ALLOCATE(rt, int, slots),
                 .slots = slots,
                 .radii_f64 = k->margins && kind == F64 ? ALLOCATE(rt, double, 2 * slots) : NULL,
                 .radii_f32 = k->margins && kind == F32 ? ALLOCATE(rt, float, 2 * slots) : NULL};
}

panel panel_create(const runtime *rt, const kernel *k, size_t capacity, precision kind) {
  panel p = bare_panel(rt, k, capacity, k->x.sparse ? F64 : kind);
  if (k->x.sparse) {
    p.sparse = sparse_panel_create(rt, &k->x, NULL, capacity);
    return p;
  }
  p.origin = ALLOCATE(rt, double, k->x.dims);
  p.f64 = kind == F64 ? ALLOCATE(rt, double, p.slots * k->x.dims) : NULL;
  p.f32 = kind == F32 ? ALLOCATE(rt, float, p.slots * k->x.dims) : NULL;
  if (has_wide_rows(k) && kind == F64) {
    p.norms_f64 = ALLOCATE(rt, double, p.slots);
  } else if (has_wide_rows(k)) {
    p.norms_f32 = ALLOCATE(rt, float, p.slots);
  }
  return p;
}

static size_t packed_at(const kernel *k, size_t slot) {
  return slot / TILE * TILE * k->x.dims + slot % TILE;
}

/* Radial kernels ignore the origin. One among the points, and not an outlier, spares digits. */
static void choose_origin(panel *p, const kernel *k) {
  const size_t shifted = kernel_is_radial(k) ? numeric_dims(&k->x) : 0;
  const double *const first = kernel_point(k, p->rows[0]);
  const double *const middle = kernel_point(k, p->rows[p->count / 2]);
  const double *const last = kernel_point(k, p->rows[p->count - 1]);
  for (size_t d = 0; d < k->x.dims; d++) {
    p->origin[d] = d < shifted ? median_of_three(first[d], middle[d], last[d]) : 0;
  }
}

/* Four slots at a time, so that each store is a vector. */
static void pack_slots(const panel *p, const kernel *k, size_t slot) {
  const size_t dims = k->x.dims;
  const double *const x[] = {kernel_point(k, p->rows[slot]), kernel_point(k, p->rows[slot + 1]),
                             kernel_point(k, p->rows[slot + 2]),
                             kernel_point(k, p->rows[slot + 3])};
  if (p->f64) {
    double *const out = p->f64 + packed_at(k, slot);
    for (size_t d = 0; d < dims; d++) {
      const double values[] = {x[0][d], x[1][d], x[2][d], x[3][d]};
      memcpy(out + d * TILE, values, sizeof values);
    }
    return;
  }
  const double *const origin = p->origin;
  float *const out = p->f32 + packed_at(k, slot);
  for (size_t d = 0; d < dims; d++) {
    const float values[] = {(float)(x[0][d] - origin[d]), (float)(x[1][d] - origin[d]),
                            (float)(x[2][d] - origin[d]), (float)(x[3][d] - origin[d])};
    memcpy(out + d * TILE, values, sizeof values);
  }
}

/* In single precision they count from a radius among them, as coordinates do from the origin. */
static void pack_radii(const panel *p, const kernel *k, size_t from, size_t to) {
  if (p->radii_f64) {
    for (size_t slot = from; slot < to; slot++) {
      p->radii_f64[slot] = kernel_radius(k, p->rows[slot]);
      p->radii_f64[p->slots + slot] = 1 / p->radii_f64[slot];
    }
    return;
  }
  const double origin =
      median_of_three(kernel_radius(k, p->rows[0]), kernel_radius(k, p->rows[p->count / 2]),
                      kernel_radius(k, p->rows[p->count - 1]));
  for (size_t slot = from; slot < to; slot++) {
    const double radius = kernel_radius(k, p->rows[slot]);
    p->radii_f32[slot] = (float)(radius - origin);
    p->radii_f32[p->slots + slot] = 1 / (float)radius;
  }
}

/* `from` and `to` are multiples of TILE. */
static void fill_slots(panel *p, const kernel *k, const int *rows, size_t from, size_t to) {
  for (size_t slot = from; slot < to; slot++) {
    const size_t source = min_size(slot, p->count - 1);
    p->rows[slot] = rows ? rows[source] : (int)source;
  }
  if (k->margins && to > 0) {
    pack_radii(p, k, from, to);
  }
  if (k->x.dims == 0 || to == 0 || !(p->f64 || p->f32)) {
    return;
  }
  if (p->f32) {
    choose_origin(p, k);
  }
  for (size_t slot = from; slot < to; slot += 4) {
    pack_slots(p, k, slot);
    const size_t tile = slot + 4 - TILE;
    if (p->norms_f64 && slot % TILE == TILE - 4) {
      simd->tile_norms(p->f64 + packed_at(k, tile), k->x.dims, p->norms_f64 + tile);
    } else if (p->norms_f32 && slot % TILE == TILE - 4) {
      simd->tile_norms_f32(p->f32 + packed_at(k, tile), k->x.dims, p->norms_f32 + tile);
    }
  }
}

void panel_fill(panel *p, const kernel *k, const int *rows, size_t count) {
  p->count = count;
  fill_slots(p, k, rows, 0, whole_tiles(count));
  if (p->sparse) {
    sparse_panel_fill(p->sparse, &k->x, p->rows, 0, count);
  }
}

static panel sparse_panel_of(const runtime *rt, const kernel *k, const int *rows, size_t count) {
  panel p = bare_panel(rt, k, count, F64);
  p.count = count;
  fill_slots(&p, k, rows, 0, whole_tiles(count));
  p.sparse = sparse_panel_create(rt, &k->x, p.rows, count);
  for (size_t from = 0; from < count; from += SPAN) {
    sparse_panel_fill(p.sparse, &k->x, p.rows, from, min_size(from + SPAN, count));
    runtime_poll(rt, (double)(SPAN * stored_dims(&k->x)));
  }
  return p;
}

panel panel_of(const runtime *rt, const kernel *k, const int *rows, size_t count) {
  if (k->x.sparse) {
    return sparse_panel_of(rt, k, rows, count);
  }
  const size_t between_polls = whole_tiles(1 + (1U << 20U) / (1 + k->x.dims));
  panel p = panel_create(rt, k, count, F64);
  p.count = count;
  for (size_t from = 0; from < whole_tiles(count); from += between_polls) {
    fill_slots(&p, k, rows, from, min_size(from + between_polls, whole_tiles(count)));
    runtime_poll(rt, (double)(min_size(between_polls, count) * k->x.dims));
  }
  return p;
}

panel panel_strip(const panel *p, const kernel *k, size_t from, size_t end) {
  enum { STRIP_BYTES = 400000, PATCH = 2 * TILE };
  const size_t point_bytes = k->x.dims * (p->f64 ? sizeof(double) : p->f32 ? sizeof(float) : 0);
  size_t width = SPAN;
  while (width > PATCH && width * point_bytes > STRIP_BYTES) {
    width /= 2;
  }
  panel strip = *p;
  strip.count = min_size(from + width, min_size(end, p->count));
  return strip;
}

static void lookup_f64(const kernel *k, const int *a, size_t a_count, const int *b, size_t b_count,
                       double *out) {
  int stored[BLOCK_ROWS + SPAN];
  for (size_t i = 0; i < a_count + b_count; i++) {
    stored[i] = stored_row(&k->x, i < a_count ? a[i] : b[i - a_count]);
  }
  k->lookup(k->source, stored, a_count, stored + a_count, b_count, out);
}

static radii_f64 block_radii(const kernel *k, const int *rows, size_t count, const panel *p,
                             size_t from) {
  radii_f64 radii = {.across = p->radii_f64 + from,
                     .inverse_across = p->radii_f64 + p->slots + from};
  for (size_t i = 0; i < count; i++) {
    radii.down[i] = kernel_radius(k, rows[i]);
    radii.inverse_down[i] = 1 / radii.down[i];
  }
  return radii;
}

size_t kernel_block(const kernel *k, const int *rows, size_t count, const panel *p, size_t from,
                    double *out) {
  const size_t columns = min_size(SPAN, p->count - from);
  if (k->lookup) {
    lookup_f64(k, rows, count, p->rows + from, whole_tiles(columns), out);
    return columns;
  }
  const formula f = kernel_formula(k);
  if (p->sparse) {
    for (size_t i = 0; i < count; i++) {
      sparse_kernel_row(&f, &k->x, rows[i], p->sparse, from, whole_tiles(columns), out + i * SPAN);
    }
  } else {
    const double *points[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
      points[i] = kernel_point(k, rows[i]);
    }
    const double *const tiles = p->f64 + from * k->x.dims;
    if (has_column_terms(k)) {
      const radii_f64 radii = block_radii(k, rows, count, p, from);
      simd->margin_block(&f, &k->margins->weights, &radii, points, 1, count, tiles,
                         whole_tiles(columns), out);
      return columns;
    }
    if (p->norms_f64 && count == BLOCK_ROWS) {
      double lengths[BLOCK_ROWS];
      for (size_t i = 0; i < count; i++) {
        lengths[i] = simd->dot(points[i], points[i], k->x.dims);
      }
      simd->wide_block(&f, points, lengths, tiles, p->norms_f64 + from, whole_tiles(columns), out);
    } else {
      simd->block(&f, points, 1, count, tiles, whole_tiles(columns), out);
    }
  }
  if (k->margins) {
    const radii_f64 radii = block_radii(k, rows, count, p, from);
    simd->add_radius_term(k->margins->weights.radius, &radii, count, whole_tiles(columns), out);
  }
  return columns;
}

static void rounded_block(const kernel *k, const int *slots, size_t count, const panel *p,
                          size_t from, float *out) {
  int rows[BLOCK_ROWS] = {0};
  double values[BLOCK_ROWS * SPAN];
  for (size_t i = 0; i < count; i++) {
    rows[i] = p->rows[slots[i]];
  }
  const size_t columns = whole_tiles(kernel_block(k, rows, count, p, from, values));
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < columns; j++) {
      out[i * SPAN + j] = (float)values[i * SPAN + j];
    }
  }
}

/* A wide point lies in as many cache lines of a panel as it has coordinates, so it is made anew. */
static void plain_block_f32(const kernel *k, const float *const *points, const int *slots,
                            size_t count, const panel *p, size_t from, size_t columns, float *out) {
  enum { MOST_DIMS = 4096 };
  const formula f = kernel_formula(k);
  const float *const tiles = p->f32 + from * f.dims;
  if (!p->norms_f32 || count < BLOCK_ROWS || f.dims > MOST_DIMS) {
    simd->block_f32(&f, points, TILE, count, tiles, columns, out);
    return;
  }
  float copies[BLOCK_ROWS * MOST_DIMS];
  const float *own[BLOCK_ROWS];
  float lengths[BLOCK_ROWS];
  for (size_t i = 0; i < BLOCK_ROWS; i++) {
    own[i] = copies + i * f.dims;
    simd->narrow(kernel_point(k, p->rows[slots[i]]), p->origin, f.dims, copies + i * f.dims);
    lengths[i] = p->norms_f32[slots[i]];
  }
  simd->wide_block_f32(&f, own, lengths, tiles, p->norms_f32 + from, columns, out);
}

/* A single row may have any number of columns. */
static void dense_block_f32(const kernel *k, const int *slots, size_t count, const panel *p,
                            size_t from, size_t columns, float *out) {
  const float *points[BLOCK_ROWS];
  for (size_t i = 0; i < count; i++) {
    points[i] = p->f32 + packed_at(k, (size_t)slots[i]);
  }
  if (!k->margins) {
    plain_block_f32(k, points, slots, count, p, from, columns, out);
    return;
  }
  radii_f32 radii;
  radii.across = p->radii_f32 + from;
  radii.inverse_across = radii.across + p->slots;
  for (size_t i = 0; i < BLOCK_ROWS; i++) {
    const size_t slot = (size_t)slots[i < count ? i : 0];
    radii.down[i] = p->radii_f32[slot];
    radii.inverse_down[i] = p->radii_f32[p->slots + slot];
  }
  if (has_column_terms(k)) {
    const formula f = kernel_formula(k);
    simd->margin_block_f32(&f, &k->margins->weights, &radii, points, TILE, count,
                           p->f32 + from * f.dims, columns, out);
    return;
  }
  plain_block_f32(k, points, slots, count, p, from, columns, out);
  simd->add_radius_term_f32(k->margins->weights.radius, &radii, count, columns, out);
}

size_t kernel_block_f32(const kernel *k, const int *slots, size_t count, const panel *p,
                        size_t from, float *out) {
  const size_t columns = min_size(SPAN, p->count - from);
  if (k->lookup || p->sparse) {
    rounded_block(k, slots, count, p, from, out);
  } else {
    dense_block_f32(k, slots, count, p, from, whole_tiles(columns), out);
  }
  return columns;
}

void kernel_row_f32(const kernel *k, int slot, const panel *p, float *out) {
  if (!k->lookup && !p->sparse) {
    dense_block_f32(k, &slot, 1, p, 0, whole_tiles(p->count), out);
    return;
  }
  for (size_t from = 0; from < p->count; from += SPAN) {
    rounded_block(k, &slot, 1, p, from, out + from);
  }
}

/* `tile` is scratch, in double precision, for BLOCK_ROWS points. */
void kernel_diagonal(const kernel *k, const int *rows, size_t count, panel *tile, double *out) {
  double values[BLOCK_ROWS * SPAN];
  const size_t distinct = kernel_is_radial(k) ? min_size(1, count) : count;
  for (size_t first = 0; first < distinct; first += BLOCK_ROWS) {
    const size_t height = min_size(BLOCK_ROWS, distinct - first);
    panel_fill(tile, k, rows + first, height);
    kernel_block(k, rows + first, height, tile, 0, values);
    for (size_t i = 0; i < height; i++) {
      out[first + i] = values[i * SPAN + i];
    }
  }
  for (size_t i = distinct; i < count; i++) {
    out[i] = out[0];
  }
}
