/* The core's runtime: its memory, its threads, and its calls back into R. */
#include "r_convert.h"

#include <R_ext/Utils.h>

/* R frees its transient memory only when it next collects garbage, so each call of a loop would get
 * fresh pages, which cost more than a small search. Each entry point first uses this pool again.
 * The address sanitizer could not see past the end of an array in it. */
#ifdef __SANITIZE_ADDRESS__
enum { POOL_BYTES = 1 };
#else
enum { POOL_BYTES = 8 << 20 };
#endif

static struct {
  char bytes[POOL_BYTES];
  size_t used;
  size_t held; /* by entry points that are waiting for R, which may call another */
} pool;

static void *allocate(size_t bytes) {
  if (bytes > POOL_BYTES - pool.used) {
    return R_alloc(bytes, 1);
  }
  pool.used += bytes;
  return pool.bytes + (pool.used - bytes);
}

typedef struct {
  const void *transient;
  size_t used;
} memory_mark;

static void *mark(void) {
  memory_mark *const m = (memory_mark *)R_alloc(1, sizeof(memory_mark));
  *m = (memory_mark){vmaxget(), pool.used};
  return m;
}

static void release(const void *mark) {
  const memory_mark *const m = mark;
  pool.used = m->used;
  vmaxset(m->transient);
}

typedef struct {
  size_t used, held;
} pool_state;

static void restore_pool(void *state) {
  pool.used = ((const pool_state *)state)->used;
  pool.held = ((const pool_state *)state)->held;
}

static SEXP wait_for_r(SEXP (*run)(void *), void *data) {
  pool_state before = {pool.used, pool.held};
  pool.held = pool.used;
  return R_ExecWithCleanup(run, data, restore_pool, &before);
}

static SEXP evaluate_call(void *call) {
  return Rf_eval(call, R_BaseEnv);
}

SEXP evaluate(SEXP call) {
  return wait_for_r(evaluate_call, call);
}

typedef struct {
  SEXP progress;
  double unreported;
} reporter;

#define WORK_BETWEEN_POLLS 2e6

static SEXP report(void *context) {
  const reporter *const r = context;
  /* R looks at its time limits on only one check in six, so long work counts for several. */
  for (int check = 1; check <= 6 && check * WORK_BETWEEN_POLLS <= r->unreported; check++) {
    R_CheckUserInterrupt();
  }
  if (!Rf_isNull(r->progress)) {
    SEXP amount = PROTECT(Rf_ScalarReal(r->unreported));
    evaluate_call(PROTECT(Rf_lang2(r->progress, amount)));
    UNPROTECT(2);
  }
  return R_NilValue;
}

static void poll_r(void *context, double work) {
  reporter *const r = context;
  r->unreported += work;
  if (r->unreported >= WORK_BETWEEN_POLLS) {
    wait_for_r(report, r);
    r->unreported = 0;
  }
}

runtime as_runtime(SEXP context) {
  pool.used = pool.held;
  runtime rt = {allocate, mark, release,
                poll_r,   NULL, runtime_threads(count_field(context, "threads"))};
  reporter *const r = ALLOCATE(&rt, reporter, 1);
  *r = (reporter){field(context, "progress"), 0};
  rt.context = r;
  return rt;
}
