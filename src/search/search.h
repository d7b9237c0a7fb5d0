/* The stages that solve one selection, each from the best subset so far. */
#ifndef MMDQUANT_SEARCH_H
#define MMDQUANT_SEARCH_H

#include "search/greedy.h"
#include "search/anneal.h"
#include "search/path_stage.h"
#include "search/sweep.h"

typedef enum { STAGE_GREEDY, STAGE_PATH, STAGE_ANNEAL, STAGE_EXCHANGE } stage_kind;
enum { MAX_STAGES = 4 };

typedef struct {
  stage_kind kind;
  size_t rounds;
  size_t batch, shortlist; /* the shape of its working sets */
  double coverage;         /* the share of them that a round solves */
  size_t sweeps;           /* in each working set */
  double hot, cold;        /* temperatures, in units of the members' spacing */
} stage_plan;

typedef struct {
  stage_plan stage[MAX_STAGES]; /* the first is greedy */
  size_t stages;
  path_plan path;
} search_plan;

typedef struct {
  int *rows[MAX_STAGES]; /* after each stage */
  double seconds[MAX_STAGES];
  bool failed;
} search_result;

typedef struct {
  const search_plan *plan;
  const float *noise;
  greedy_workspace start;
  subset current;
  round_workspace round;
  relaxation path;
  int *best, *kept; /* slots: the best within a stage, and after the last stage */
  panel members;
  double *weights, *products, *scratch;
} search_workspace;

/* What the workspaces of all threads share. */
typedef struct {
  const float *noise;
  const features *basis;
} search_shared;

search_shared search_share(const runtime *rt, const kernel *k, const search_plan *plan,
                           rng *stream);
search_workspace search_create(const runtime *rt, const kernel *k, const search_plan *plan,
                               const search_shared *shared, const capacity *most);
void search(const runtime *rt, const selection *p, search_workspace *work, rng *stream,
            search_result *result);

#endif
