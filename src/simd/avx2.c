#include "simd/simd.h"

#ifdef SIMD_HAS_AVX
#include <immintrin.h>

#define TABLE simd_avx2
#define TABLE_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define SQRT_f64 _mm256_sqrt_pd
#define SQRT_f32 _mm256_sqrt_ps
#define MIN_f64 _mm256_min_pd
#define MIN_f32 _mm256_min_ps
#include "simd/table.h"
#endif
