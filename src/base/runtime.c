#include "base/runtime.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum { CACHE_LINE = 64, WORK_PER_THREAD = 10000, WORK_PER_ROUND = 200000000 };

static long threaded_process;

/* Whether this process is a fork that has started no program of its own. Linux says so in the ninth
 * field of its status, which follows the program's name in brackets: see proc(5). */
static bool is_fork(void) {
  enum { FORKED_WITHOUT_EXEC = 0x40 };
  char status[256] = "";
  FILE *const file = fopen("/proc/self/stat", "r");
  if (file) {
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    (void)fclose(file);
  }
  const char *at = strrchr(status, ')');
  for (int field = 2; at && field < 9; field++) {
    at = strchr(at + 1, ' ');
  }
  return at && (strtoul(at, NULL, 10) & (unsigned long)FORKED_WITHOUT_EXEC) != 0;
}

void runtime_init(void) {
  threaded_process = is_fork() ? -1 : (long)getpid();
}

size_t runtime_threads(size_t wanted) {
#ifdef _OPENMP
  const size_t allowed = min_size((size_t)omp_get_thread_limit(), (size_t)omp_get_num_procs());
#else
  const size_t allowed = 1;
#endif
  /* OpenMP's threads do not survive a fork, and a child that waits for them hangs. */
  return (long)getpid() == threaded_process ? max_size(1, min_size(wanted, allowed)) : 1;
}

void *runtime_allocate(const runtime *rt, size_t count, size_t size) {
  char *const memory = rt->allocate(count * size + CACHE_LINE);
  return memory + (CACHE_LINE - (uintptr_t)memory % CACHE_LINE);
}

void *runtime_zeros(const runtime *rt, size_t count, size_t size) {
  return memset(runtime_allocate(rt, count, size), 0, count * size);
}

void runtime_poll(const runtime *rt, double work) {
  if (rt->poll) {
    rt->poll(rt->context, work);
  }
}

runtime runtime_in_task(void) {
  return (runtime){.threads = 1};
}

double runtime_seconds(void) {
  struct timeval now;
  gettimeofday(&now, NULL);
  return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

#ifdef _OPENMP
/* On a busy machine threads wait for each other's turn on a core, which can make a whole call
 * twenty times slower than on one thread. So threads rest after such a wait, the longer the more
 * often it recurs. No result depends on the thread count. */
static double resting_until, rest_factor;

static void rest_after(double waited, double now) {
  if (waited > 5e-4) {
    rest_factor = now < resting_until + 8 * waited ? fmin(2 * rest_factor, 32) : 0.5;
    resting_until = now + fmin(rest_factor * waited, 0.5);
  }
}

static bool run_on_threads(size_t threads, size_t from, size_t to, task run, void *job) {
  const double started = runtime_seconds();
  if (started < resting_until && resting_until < started + 1) {
    return false;
  }
  double busy = 0;
#pragma omp parallel num_threads((int)threads) reduction(+ : busy)
  {
    const double joined = runtime_seconds();
#pragma omp for schedule(guided) nowait
    for (size_t index = from; index < to; index++) {
      run(job, index, (size_t)omp_get_thread_num());
    }
    busy += runtime_seconds() - joined;
  }
  const double now = runtime_seconds();
  rest_after(now - started - busy, now);
  return true;
}
#endif

static void run_round(size_t threads, size_t from, size_t to, task run, void *job) {
  bool done = false;
#ifdef _OPENMP
  done = threads > 1 && run_on_threads(threads, from, to, run, job);
#endif
  (void)threads;
  for (size_t index = from; !done && index < to; index++) {
    run(job, index, 0);
  }
}

void parallel_for(const runtime *rt, size_t tasks, double work, task run, void *job) {
  const size_t threads = min_size(min_size(rt->threads, tasks), (size_t)(work / WORK_PER_THREAD));
  if (work <= WORK_PER_ROUND) {
    run_round(threads, 0, tasks, run, job);
    runtime_poll(rt, work);
    return;
  }
  const size_t round = threads * max_size(1, (size_t)((double)tasks * WORK_PER_ROUND / work));
  for (size_t from = 0; from < tasks; from += round) {
    const size_t count = min_size(round, tasks - from);
    run_round(min_size(threads, count), from, from + count, run, job);
    runtime_poll(rt, work * fraction(count, tasks));
  }
}
