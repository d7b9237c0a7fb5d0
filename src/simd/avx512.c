#include "simd/simd.h"

#ifdef SIMD_HAS_AVX
#include <float.h>
#include <immintrin.h>

#define TABLE simd_avx512
#define TABLE_NAME "avx512"
#define TARGET __attribute__((target("avx512f,fma")))
#define VECTOR_BYTES 64
#define SQRT_f64 root_of_doubles
#define SQRT_f32 root_of_floats
#define MIN_f64 _mm512_min_pd
#define MIN_f32 _mm512_min_ps

/* The divider is two to four times slower than Newton's steps from a 14-bit estimate. Both roots
 * need a finite argument, and err by less than one unit in the last place. */
static inline __attribute__((always_inline)) TARGET __m512d root_of_doubles(__m512d x) {
  const __m512d inverse = _mm512_rsqrt14_pd(_mm512_max_pd(x, _mm512_set1_pd(DBL_MIN)));
  const __m512d half = inverse * 0.5;
  const __m512d rough = x * inverse;
  const __m512d error = _mm512_fnmadd_pd(rough, half, _mm512_set1_pd(0.5));
  const __m512d root = _mm512_fmadd_pd(rough, error, rough);
  return _mm512_fmadd_pd(_mm512_fnmadd_pd(root, root, x), _mm512_fmadd_pd(half, error, half), root);
}

static inline __attribute__((always_inline)) TARGET __m512 root_of_floats(__m512 x) {
  const __m512 inverse = _mm512_rsqrt14_ps(_mm512_max_ps(x, _mm512_set1_ps(FLT_MIN)));
  const __m512 root = x * inverse;
  return _mm512_fmadd_ps(_mm512_fnmadd_ps(root, root, x), inverse * 0.5F, root);
}

#include "simd/table.h"
#endif
