#include "weights/active_set.h"

#include <string.h>

/* Added to the Hessian's diagonal, so that duplicate rows and singular kernels have a step. The
 * gradient is left alone, and with it the solution. */
#define RIDGE 1e-12

face face_create(const runtime *rt, size_t capacity, size_t reserved) {
  face f = {.prox = prox_create(rt, capacity),
            .max_movers = capacity,
            .order = ALLOCATE(rt, int, capacity),
            .head = ALLOCATE(rt, size_t, capacity),
            .clusters = ALLOCATE(rt, cluster, capacity),
            .queue = ALLOCATE(rt, size_t, 2 * capacity),
            .moving = ALLOCATE(rt, size_t, capacity + 1),
            .gradient = ALLOCATE(rt, double, capacity + 1),
            .with_reference = ALLOCATE(rt, double, capacity + 1),
            .direction = ALLOCATE(rt, double, capacity + 1),
            .column = ALLOCATE(rt, double, capacity),
            .reference_column = ALLOCATE(rt, double, capacity)};
  ldl_reserve(rt, &f.hessian, reserved);
  return f;
}

static void set_cluster(face *f, size_t first, size_t count, cluster_state state) {
  f->clusters[first] = (cluster){count, state, 0};
  for (size_t place = first; place < first + count; place++) {
    f->head[place] = first;
  }
  if (state == WAITING) {
    f->queue[f->queued++] = first;
  }
}

static void set_level(face *f, size_t first, double level) {
  for (size_t place = first; place < first + f->clusters[first].count; place++) {
    f->weights[f->order[place]] = level;
  }
}

static double cluster_mean(const face *f, size_t first, const double *values) {
  const size_t count = f->clusters[first].count;
  double sum = 0;
  for (size_t place = first; place < first + count; place++) {
    sum += values[f->order[place]];
  }
  return count == 1 ? sum : sum / (double)count;
}

void face_open(face *f, const runtime *rt, const descent_problem *p, double *weights) {
  keyed *const sorted = f->prox.order;
  const size_t size = p->set.size;
  f->rt = rt;
  f->problem = p;
  f->weights = weights;
  f->served = f->queued = f->movers = f->hessian.size = 0;
  for (size_t i = 0; i < size; i++) {
    sorted[i] = (keyed){weights[i], i};
  }
  if (p->lambda2 > 0) {
    sort_decreasing(sorted, size, f->prox.scratch);
  }
  size_t capped = 0;
  for (size_t first = 0, end = 0; first < size; first = end) {
    const double level = sorted[first].key;
    do {
      f->order[end] = (int)sorted[end].index;
    } while (++end < size && p->lambda2 > 0 && sorted[end].key == level);
    set_cluster(f, first, end - first, level > 0 && level < p->set.cap ? WAITING : PINNED);
    capped = level > 0 ? first : capped;
  }
  if (f->queued == 0) { /* a vertex needs a reference too */
    set_cluster(f, capped, f->clusters[capped].count, WAITING);
  }
}

/* The mean of the cluster's columns of K. */
static void load_column(const face *f, size_t first, double *out) {
  const size_t count = f->clusters[first].count;
  memset(out, 0, f->problem->set.size * sizeof(double));
  add_columns(f->rt, &f->problem->gradient,
              &(measure){f->order + first, NULL, count, fraction(1, count)}, out);
}

static double cluster_gradient(const face *f, size_t first, const double *column) {
  return simd->dot(column, f->weights, f->problem->set.size) -
         cluster_mean(f, first, f->problem->gradient.embedding) +
         penalty_gradient(f, first, f->clusters[first].count);
}

static double own_curvature(const face *f, size_t first, const double *column) {
  const double within = cluster_mean(f, first, column);
  return within + RIDGE * (1 + fabs(within)) -
         f->problem->lambda1 / (double)f->clusters[first].count;
}

static void load_reference(face *f) {
  load_column(f, f->moving[0], f->reference_column);
  f->with_reference[0] = own_curvature(f, f->moving[0], f->reference_column);
  for (size_t slot = 1; slot < f->movers; slot++) {
    f->with_reference[slot] = cluster_mean(f, f->moving[slot], f->reference_column);
    f->gradient[slot] -= f->gradient[0];
  }
  f->gradient[0] = 0;
}

/* Takes a cluster out of the factors, if it is in them. */
static void withdraw(face *f, size_t first) {
  if (f->clusters[first].state != MOVING) {
    return;
  }
  size_t slot = 0;
  while (f->moving[slot] != first) {
    slot++;
  }
  if (--f->movers > 0) {
    ldl_remove(&f->hessian, slot - (slot > 0), slot == 0, f->direction);
  }
  for (size_t later = slot; later < f->movers; later++) {
    f->moving[later] = f->moving[later + 1];
    f->gradient[later] = f->gradient[later + 1];
    f->with_reference[later] = f->with_reference[later + 1];
  }
  if (slot == 0 && f->movers > 0) {
    load_reference(f);
  }
}

static void merge(face *f, size_t upper, size_t lower) {
  const cluster a = f->clusters[upper];
  const cluster b = f->clusters[lower];
  withdraw(f, upper);
  withdraw(f, lower);
  const double level =
      face_level(f, a.state == PINNED || (b.state != PINNED && a.count > b.count) ? upper : lower);
  set_cluster(f, upper, a.count + b.count,
              a.state == PINNED || b.state == PINNED ? PINNED : WAITING);
  set_level(f, upper, level);
}

void face_split(face *f, size_t first, size_t top) {
  const cluster whole = f->clusters[first];
  const bool at_zero = whole.state == PINNED && face_level(f, first) == 0;
  withdraw(f, first);
  if (top > 0) {
    set_cluster(f, first, top, whole.state == PINNED && !at_zero ? PINNED : WAITING);
  }
  if (top < whole.count) {
    set_cluster(f, first + top, whole.count - top, at_zero ? PINNED : WAITING);
  }
}

/* The cluster that `first` moves towards, or `first` itself if that is a bound. */
static size_t neighbour(const face *f, size_t first) {
  const cluster *const c = f->clusters + first;
  if (f->problem->lambda2 == 0) {
    return first;
  }
  if (c->rate > 0) {
    return first > 0 ? f->head[first - 1] : first;
  }
  return first + c->count < f->problem->set.size ? first + c->count : first;
}

typedef struct {
  double length;
  size_t first, other;
} blocking_step;

static blocking_step ratio_test(const face *f, size_t count, double longest) {
  blocking_step nearest = {longest, 0, 0};
  for (size_t slot = 0; slot < count; slot++) {
    const size_t first = f->moving[slot];
    const size_t other = neighbour(f, first);
    const double rate = f->clusters[first].rate;
    const double bound = rate > 0 ? f->problem->set.cap : 0;
    const double gap = (other == first ? bound : face_level(f, other)) - face_level(f, first);
    const double closing = rate - (other == first ? 0 : f->clusters[other].rate);
    if (closing * rate > 0 && gap / closing < nearest.length) {
      nearest = (blocking_step){gap / closing, first, other};
    }
  }
  nearest.length = fmax(nearest.length, 0);
  return nearest;
}

/* `direction` has the masses' rates for the first `count` slots, but for the reference's. */
static void set_rates(face *f, size_t count) {
  f->direction[0] = 0;
  for (size_t slot = count; slot-- > 0;) {
    cluster *const c = f->clusters + f->moving[slot];
    c->rate = f->direction[slot] / (double)c->count;
    f->direction[0] -= f->direction[slot];
  }
}

/* Clipping also takes in what rounding has left just short of a bound. */
static void move(face *f, size_t count, double length, bool clipped) {
  const double cap = f->problem->set.cap;
  const double rounding = 1e-14 * f->problem->set.total;
  for (size_t slot = 0; slot < count; slot++) {
    const size_t first = f->moving[slot];
    const double level = face_level(f, first) + length * f->clusters[first].rate;
    set_level(f, first,
              !clipped                 ? level
              : level < rounding       ? 0
              : level > cap - rounding ? cap
                                       : level);
    f->clusters[first].rate = 0;
  }
}

/* Moves up to `longest`, and takes on the bound or the tie that stops it. The gradients fall by
 * `decay` for each unit of length. */
static bool move_until_blocked(face *f, size_t count, double longest, double decay) {
  set_rates(f, count);
  const blocking_step hit = ratio_test(f, count, longest);
  const double bound = f->clusters[f->head[hit.first]].rate > 0 ? f->problem->set.cap : 0;
  move(f, count, hit.length, true);
  for (size_t slot = 1; slot < f->movers; slot++) {
    f->gradient[slot] *= 1 - decay * hit.length;
  }
  if (hit.length == longest) {
    return false;
  }
  if (hit.first == hit.other) {
    withdraw(f, hit.first);
    f->clusters[hit.first].state = PINNED;
    set_level(f, hit.first, bound);
  } else {
    merge(f, min_size(hit.first, hit.other), max_size(hit.first, hit.other));
  }
  runtime_poll(f->rt, 0.2 * (double)(f->movers * f->movers));
  return true;
}

/* On a sparse problem most waiting clusters drop out, so a small face makes no room for all. */
static size_t next_room(const face *f) {
  const size_t expected = min_size(f->movers + f->queued - f->served + 32, 8 * f->movers + 128);
  return min_size(min_size(f->max_movers, f->problem->set.size), max_size(2 * f->movers, expected));
}

/* Puts the entering cluster in the next slot, and into the factors if they stay definite. If not,
 * `direction` is left with its row of L. */
static bool try_to_append(face *f, size_t first) {
  const size_t slot = f->movers;
  f->moving[slot] = first;
  if (slot == 0) {
    load_reference(f);
  } else {
    const double shared = cluster_mean(f, f->moving[0], f->column);
    const double offset = f->with_reference[0] - shared;
    for (size_t i = 1; i < slot; i++) {
      f->direction[i] = cluster_mean(f, f->moving[i], f->column) - f->with_reference[i] + offset;
    }
    f->with_reference[slot] = shared;
    f->gradient[slot] = cluster_gradient(f, first, f->column) -
                        cluster_gradient(f, f->moving[0], f->reference_column);
    const double diagonal = own_curvature(f, first, f->column) - shared + offset;
    const double pivot = ldl_border(&f->hessian, f->direction + 1, diagonal);
    if (!(pivot > RIDGE / 2)) {
      return false;
    }
    if (f->hessian.size == f->hessian.room) {
      ldl_reserve(f->rt, &f->hessian, next_room(f));
    }
    ldl_append(&f->hessian, f->direction + 1, pivot);
  }
  f->clusters[first].state = MOVING;
  f->movers++;
  return true;
}

/* The entering cluster spans a direction of negative curvature that leaves the others' gradients as
 * they are. The objective falls along it up to the edge of the face. */
static void follow_negative_curvature(face *f) {
  const size_t slot = f->movers;
  double *const others = f->direction + 1;
  ldl_backward(&f->hessian, others);
  const double sign = f->gradient[slot] > simd->dot(others, f->gradient + 1, slot - 1) ? -1 : 1;
  for (size_t i = 0; i + 1 < slot; i++) {
    others[i] *= -sign;
  }
  f->direction[slot] = sign;
  move_until_blocked(f, slot + 1, INFINITY, 0);
}

/* Entries of the queue go stale when their cluster merges. */
bool face_factor(face *f, bool may_move) {
  while (f->served < f->queued) {
    const size_t first = f->queue[f->served++];
    cluster *const c = f->clusters + first;
    if (f->head[first] != first || c->state != WAITING) {
      continue;
    }
    if (f->movers == f->max_movers) {
      return false;
    }
    c->state = ENTERING;
    load_column(f, first, f->column);
    while (f->head[first] == first && c->state == ENTERING && !try_to_append(f, first)) {
      if (!may_move) {
        return false;
      }
      follow_negative_curvature(f);
    }
    runtime_poll(f->rt, 0.2 * (double)(f->movers * f->movers));
  }
  return true;
}

static void set_newton_direction(face *f) {
  for (size_t slot = 1; slot < f->movers; slot++) {
    f->direction[slot] = -f->gradient[slot];
  }
  ldl_solve(&f->hessian, f->direction + 1);
}

bool face_minimise(face *f) {
  do {
    if (!face_factor(f, true)) {
      return false;
    }
    set_newton_direction(f);
  } while (move_until_blocked(f, f->movers, 1, 1));
  f->served = f->queued = 0;
  return true;
}

bool face_factor_all(face *f, const runtime *rt, descent_problem *p) {
  const size_t size = p->set.size;
  p->lambda2 = 0;
  p->set.cap = INFINITY;
  double *const weights = ALLOCATE(rt, double, size);
  for (size_t i = 0; i < size; i++) {
    weights[i] = p->set.total / (double)size;
  }
  *f = face_create(rt, size, min_size(size, 256));
  face_open(f, rt, p, weights);
  return face_factor(f, false);
}

void face_extend(face *f) {
  set_newton_direction(f);
  set_rates(f, f->movers);
  move(f, f->movers, 1, false);
}

double face_refresh(face *f, const double *gradient) {
  double level = 0;
  for (size_t slot = 0; slot < f->movers; slot++) {
    const size_t first = f->moving[slot];
    const double own =
        cluster_mean(f, first, gradient) + penalty_gradient(f, first, f->clusters[first].count);
    level = slot == 0 ? own : level;
    f->gradient[slot] = own - level;
  }
  return level;
}
