/* A first assignment that keeps the rules, and is otherwise random. It never looks at the data. */
#ifndef MMDQUANT_PARTS_START_H
#define MMDQUANT_PARTS_START_H

#include "search/parts.h"

/* Deals the free units out, stratum by stratum, so that any stretch of `order` is shared evenly.
 * Units that are alike go to equal parts strictly in turn. */
assignment deal_units(const runtime *rt, const part_rules *rules, const int *order, rng *stream);

/* Lowers the fault by random exchanges. Among rows, it makes few more than that takes. */
void repair_assignment(const runtime *rt, assignment *a, rng *stream);

#endif
