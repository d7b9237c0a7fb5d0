#include "runtime.h"

#include <stdint.h>
#include <sys/time.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum { CACHE_LINE = 64, WORK_PER_THREAD = 10000 };

static long loading_process;

void runtime_init(void) {
  loading_process = (long)getpid();
}

size_t runtime_threads(size_t wanted) {
#ifdef _OPENMP
  const size_t allowed = smaller((size_t)omp_get_thread_limit(), (size_t)omp_get_num_procs());
#else
  const size_t allowed = 1;
#endif
  /* OpenMP's threads do not survive a fork, and a child that waits for them hangs. */
  return (long)getpid() == loading_process ? larger(1, smaller(wanted, allowed)) : 1;
}

void *runtime_allocate(const runtime *rt, size_t count, size_t size) {
  char *const memory = rt->allocate(count * size + CACHE_LINE);
  return memory + (CACHE_LINE - (uintptr_t)memory % CACHE_LINE);
}

void runtime_poll(const runtime *rt, double done) {
  if (rt->poll) {
    rt->poll(rt->host, rt->from + done * (rt->to - rt->from));
  }
}

runtime runtime_part(const runtime *rt, double from, double to) {
  runtime part = *rt;
  part.from = rt->from + from * (rt->to - rt->from);
  part.to = rt->from + to * (rt->to - rt->from);
  return part;
}

runtime runtime_in_task(void) {
  return (runtime){.threads = 1};
}

double runtime_seconds(void) {
  struct timeval now;
  gettimeofday(&now, NULL);
  return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

void parallel_for(const runtime *rt, size_t tasks, double work, task run, void *job) {
  const size_t threads = smaller(smaller(rt->threads, tasks), (size_t)(work / WORK_PER_THREAD));
  if (threads <= 1) {
    for (size_t index = 0; index < tasks; index++) {
      run(job, index, 0);
    }
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads((int)threads) schedule(guided)
  for (size_t index = 0; index < tasks; index++) {
    run(job, index, (size_t)omp_get_thread_num());
  }
#endif
}
