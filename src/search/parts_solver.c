/* An item's error is the sum, over its rows, of weight times (the row's embedding less the block's
 * mean embedding). A part's error is the sum of its items', plus its residual. */
#include "search/parts_solver.h"

#include "kernel/group_sums.h"

#include <string.h>

typedef struct {
  const parts_settings *settings;
  parts_block block;
  panel points;
  int *place_rows;
  float *mass, *copies, *mean; /* for each place: a weight, items, and its kernel with the mean */
  double *potentials;          /* of each place, at the landmarks */
  double *values;              /* scratch */
  float *errors;               /* as `fields`, before the coupling */
  size_t *part_first;          /* the solution: rows and weights, part by part */
  int *rows;
  double *weights;
} workspace;

static void *create(const runtime *rt, const void *state, const subset_problem *p,
                    const capacity *most, rng stream) {
  const parts_settings *const settings = state;
  const size_t items = settings->most_items;
  const size_t parts = settings->a->rules->parts;
  workspace *const w = ALLOCATE(rt, workspace, 1);
  const size_t places = settings->most_places;
  const parts_block slots =
      parts_block_create(rt, &settings->search, settings->a->rules, items, places, &stream);
  *w = (workspace){.settings = settings,
                   .block = slots,
                   .points = panel_create(rt, p->k, settings->item ? 1 : places, F32),
                   .place_rows = ALLOCATE(rt, int, places),
                   .mass = ZEROS(rt, float, slots.stride),
                   .copies = ALLOCATE(rt, float, places),
                   .mean = ALLOCATE(rt, float, places),
                   .potentials = ALLOCATE(rt, double, places * most->landmarks),
                   .values = ALLOCATE(rt, double, places),
                   .errors = ZEROS(rt, float, parts *slots.stride),
                   .part_first = ALLOCATE(rt, size_t, parts + 1),
                   .rows = ALLOCATE(rt, int, most->rows),
                   .weights = ALLOCATE(rt, double, most->rows)};
  return w;
}

static double row_mass(const block *b, size_t i) {
  return b->mass * b->target.weights[i];
}

static void place_rows(workspace *w, const block *b) {
  parts_block *const slots = &w->block;
  const int *const source = w->settings->search.source;
  const int *const rows = b->target.rows;
  slots->count = b->target.count;
  slots->places = 0;
  for (size_t i = 0; i < slots->count; i++) {
    if (i == 0 || !source || source[rows[i]] != source[rows[i - 1]]) {
      slots->first[slots->places] = (int)i;
      w->place_rows[slots->places] = rows[i];
      w->mass[slots->places++] = (float)row_mass(b, i);
    }
    slots->items[i] = rows[i];
    slots->place[i] = (int)slots->places - 1;
  }
  slots->first[slots->places] = (int)slots->count;
}

static void weigh_tile(float *restrict out, const float *restrict values,
                       const float *restrict mass, float factor) {
  for (size_t j = 0; j < TILE; j++) {
    out[j] = factor * mass[j] * values[j];
  }
}

static void load_rows(const runtime *rt, workspace *w, const block *b) {
  parts_block *const slots = &w->block;
  const kernel *const k = b->whole->k;
  const size_t width = b->residual.count;
  place_rows(w, b);
  const size_t places = slots->places;
  panel_fill(&w->points, k, w->place_rows, places);
  for (size_t u = 0; u < places; u += BLOCK_ROWS) {
    const int own[BLOCK_ROWS] = {(int)u, (int)u + 1, (int)u + 2, (int)u + 3};
    const size_t height = min_size(BLOCK_ROWS, places - u);
    for (size_t from = 0; from < places; from += SPAN) {
      ALIGNED float values[BLOCK_ROWS * SPAN];
      const size_t columns = kernel_block_f32(k, own, height, &w->points, from, values);
      for (size_t i = 0; i < height; i++) {
        for (size_t j = 0; j < columns; j += TILE) {
          weigh_tile(slots->gram + (u + i) * slots->stride + from + j, values + i * SPAN + j,
                     w->mass + from + j, w->mass[u + i]);
        }
      }
    }
    runtime_poll(rt, (double)(height * places) * kernel_work(k));
  }
  if (width > 0) {
    fill_gram(rt, k, w->place_rows, places, &b->landmarks->rows, w->potentials);
  }
  for (size_t i = 0; i < places * width; i++) {
    w->potentials[i] *= w->mass[i / width];
  }
}

static void load_groups(const runtime *rt, workspace *w, const block *b) {
  parts_block *const slots = &w->block;
  const grouping groups = grouping_of(rt, b->target.rows, b->target.count, w->settings->item);
  const size_t count = slots->count = slots->places = groups.count;
  const size_t width = b->residual.count;
  memset(w->potentials, 0, count * width * sizeof(double));
  if (width > 0) {
    const grouping landmarks = grouping_of(rt, b->residual.rows, width, NULL);
    group_sums(rt, b->whole->k, &groups, &landmarks, w->potentials);
  }
  double *const gram = ZEROS(rt, double, (count * count));
  if (b->target.count <= w->settings->exact_rows) {
    search_group_sums(rt, b->whole->k, &groups, gram);
  } else {
    nystrom_gram(rt, b->landmarks, w->potentials, count, gram);
  }
  for (size_t g = 0; g < count; g++) {
    slots->items[g] = w->settings->item[groups.rows[groups.first[g]]];
    slots->place[g] = slots->first[g] = (int)g;
    w->mass[g] = (float)(groups.first[g + 1] - groups.first[g]);
    for (size_t h = 0; h < whole_tiles(count); h++) {
      slots->gram[g * slots->stride + h] = h < count ? (float)gram[g * count + h] : 0;
    }
  }
  slots->first[count] = (int)count;
}

/* Centres the kernel on the block's mean, and adds a constant, which is returned. */
static double centre_gram(workspace *w, double total) {
  parts_block *const slots = &w->block;
  const size_t places = slots->places;
  for (size_t u = 0; u < places; u++) {
    w->copies[u] = (float)(slots->first[u + 1] - slots->first[u]);
  }
  double norm = 0;
  double diagonal = 0;
  for (size_t u = 0; u < places; u++) {
    const float *const row = slots->gram + u * slots->stride;
    double sum = 0;
    for (size_t from = 0; from < places; from += SPAN) {
      sum += simd->dot_f32(row + from, w->copies + from, min_size(SPAN, places - from));
    }
    w->mean[u] = (float)(sum / total);
    norm += w->copies[u] * sum / total / total;
    diagonal += w->mass[u] > 0 ? w->copies[u] * row[u] / w->mass[u] / total : 0;
  }
  const double constant = w->settings->mass_cost * (diagonal - norm);
  const float *const terms[] = {w->mass, w->mean};
  for (size_t u = 0; u < places; u++) {
    const float factors[] = {(float)(w->mass[u] * (norm + constant) - w->mean[u]), -w->mass[u]};
    simd->combine_f32(slots->gram + u * slots->stride, terms, factors, 2, places);
  }
  return constant;
}

static void add_floats(float *sum, float factor, const float *values, size_t length) {
  simd->combine_f32(sum, &values, &factor, 1, length);
}

static void set_fields(const runtime *rt, workspace *w, const block *b, const assignment *a,
                       double constant) {
  parts_block *const slots = &w->block;
  const coupling *const c = &w->settings->search.coupling;
  const size_t width = b->residual.count;
  for (size_t p = 0; p < c->parts; p++) {
    double mean = 0;
    for (size_t u = 0; u < slots->places; u++) {
      const double *const potential = w->potentials + u * width;
      w->values[u] = width > 0 ? simd->dot(potential, b->residual.weights + p * width, width) : 0;
      mean += w->copies[u] * w->values[u];
    }
    const double shift = constant * (b->surplus[p] - a->rules->share[p] * b->mass) - mean / b->mass;
    for (size_t u = 0; u < slots->places; u++) {
      w->errors[p * slots->stride + u] = (float)(w->values[u] + shift * w->mass[u]);
    }
  }
  for (size_t i = 0; i < slots->count; i++) {
    add_floats(w->errors + (size_t)a->part[slots->items[i]] * slots->stride, 1,
               slots->gram + (size_t)slots->place[i] * slots->stride, slots->places);
  }
  memset(slots->fields, 0, c->parts * slots->stride * sizeof(float));
  for (size_t p = 0; p < c->parts; p++) {
    const size_t end = c->circulant ? c->parts : p + 1;
    for (size_t q = c->circulant ? 0 : p; q < end; q++) {
      add_floats(slots->fields + p * slots->stride, (float)coupling_of(c, p, q),
                 w->errors + q * slots->stride, slots->places);
    }
    runtime_poll(rt, 0.2 * (double)(coupled_count(c) * slots->places));
  }
}

static size_t part_of_row(const parts_settings *settings, int row) {
  return (size_t)settings->a->part[settings->item ? settings->item[row] : row];
}

static void sort_by_part(workspace *w, const block *b) {
  const size_t parts = w->settings->a->rules->parts;
  memset(w->part_first, 0, (parts + 1) * sizeof(size_t));
  for (size_t i = 0; i < b->target.count; i++) {
    w->part_first[part_of_row(w->settings, b->target.rows[i])]++;
  }
  for (size_t p = 0; p < parts; p++) {
    w->part_first[p + 1] += w->part_first[p];
  }
  for (size_t i = 0; i < b->target.count; i++) {
    const size_t at = --w->part_first[part_of_row(w->settings, b->target.rows[i])];
    w->rows[at] = b->target.rows[i];
    w->weights[at] = row_mass(b, i);
  }
}

static bool solve(const runtime *rt, void *state, const block *b, rng *stream, solution out) {
  (void)out;
  workspace *const w = state;
  const parts_settings *const settings = w->settings;
  (settings->item ? load_groups : load_rows)(rt, w, b);
  const double constant = centre_gram(w, b->mass);
  for (size_t i = 0; i < settings->searches; i++) {
    set_fields(rt, w, b, settings->a + i, constant);
    const double left = anneal_parts(rt, &settings->search, &w->block, settings->a + i, stream);
    if (settings->searches > 1) {
      settings->imbalances[i] = left;
    }
  }
  sort_by_part(w, b);
  return true;
}

static measure part_measure(const void *state, size_t part) {
  const workspace *const w = state;
  const size_t first = w->part_first[part];
  return (measure){w->rows + first, w->weights + first, w->part_first[part + 1] - first, 1};
}

block_solver parts_solver(const parts_settings *settings) {
  const part_rules *const rules = settings->a->rules;
  return (block_solver){.stages = 1,
                        .settings = settings,
                        .create = create,
                        .solve = solve,
                        .parts = rules->parts,
                        .shares = rules->share,
                        .part_measure = part_measure};
}
