/* The annealing schedule of every search. */
#ifndef MMDQUANT_SCHEDULE_H
#define MMDQUANT_SCHEDULE_H

#include <math.h>

/* The first and the last temperature; both 0 for a search that only goes downhill. */
typedef struct {
  double hot, cold;
} schedule;

/* It falls geometrically while the share of the search that is `done` goes from 0 to 1. */
static inline double temperature_at(schedule s, double done) {
  return s.hot > 0 ? s.hot * pow(s.cold / s.hot, done) : 0;
}

#endif
