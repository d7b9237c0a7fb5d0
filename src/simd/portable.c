/* Vectors of 16 bytes, which every x86-64 and arm64 processor has; elsewhere, lane by lane. */
#include "simd/simd.h"

#define TABLE simd_portable
#define TABLE_NAME "portable"
#define TARGET
#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#endif

#if VECTOR_BYTES == 16 && defined(__SSE2__)
#define SQRT_f64 _mm_sqrt_pd
#define SQRT_f32 _mm_sqrt_ps
#define MIN_f64 _mm_min_pd
#define MIN_f32 _mm_min_ps
#elif VECTOR_BYTES == 16 && defined(__aarch64__)
#include <arm_neon.h>
#define SQRT_f64(x) vsqrtq_f64((float64x2_t)(x))
#define SQRT_f32(x) vsqrtq_f32((float32x4_t)(x))
#define MIN_f64(x, y) vminq_f64((float64x2_t)(x), (float64x2_t)(y))
#define MIN_f32(x, y) vminq_f32((float32x4_t)(x), (float32x4_t)(y))
#endif

#include "simd/table.h"
