#include "simd.h"

#ifdef SIMD_HAS_AVX
#include <immintrin.h>

#define TABLE simd_avx512
#define TABLE_NAME "avx512"
#define TARGET __attribute__((target("avx512f,fma")))
#define VECTOR_BYTES 64
#define SQRT_exact _mm512_sqrt_pd
#define SQRT_rough _mm512_sqrt_ps
#define MIN_exact _mm512_min_pd
#define MIN_rough _mm512_min_ps
#include "simd_table.h"
#endif
