/* The most double-precision operations that one core can do: independent fused multiply-adds on
 * its widest vectors, and nothing else. throughput.R compiles it for the machine at hand. */
#include <stddef.h>

#ifdef __AVX512F__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { CHAINS = 12 };

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));

void burn(const double *steps, double *operations, double *sink);

void burn(const double *steps, double *operations, double *sink) {
  vector chains[CHAINS];
  for (size_t i = 0; i < CHAINS; i++) {
    chains[i] = (vector){0} + *sink + (double)i;
  }
  for (size_t step = (size_t)*steps; step > 0; step--) {
#pragma GCC unroll 12
    for (size_t i = 0; i < CHAINS; i++) {
      chains[i] = chains[i] * 0.999 + 0.002;
    }
  }
  for (size_t i = 0; i < (size_t)CHAINS * LANES; i++) {
    *sink += chains[i / LANES][i % LANES];
  }
  *operations = *steps * 2 * CHAINS * LANES;
}
