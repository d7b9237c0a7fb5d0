/* Builds one instruction set's table. The including file defines TABLE, TABLE_NAME, TARGET and
 * VECTOR_BYTES, and may define the SQRT_ and MIN_ intrinsics. */
#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline)) TARGET
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* The template headers are read once for each precision; F() keeps their names apart. */
#define JOIN(name, suffix) name##_##suffix
#define EXPAND_JOIN(name, suffix) JOIN(name, suffix)
#define F(name) EXPAND_JOIN(name, PRECISION)
#define VEC F(vector)
#define BITS F(bits)
#define LANES (VECTOR_BYTES / sizeof(REAL))
#define IS_F64 (sizeof(REAL) == sizeof(double))

#define PRECISION f32
#define REAL float
#define WORD uint32_t
#include "simd/loops.h"
#include "simd/loops_f32.h"
#undef PRECISION
#undef REAL
#undef WORD

#define PRECISION f64
#define REAL double
#define WORD uint64_t
#include "simd/loops.h"
#include "simd/loops_f64.h"
#include "simd/permuted.h"

const simd_table TABLE = {.name = TABLE_NAME,
                          .block = block_f64,
                          .block_f32 = block_f32,
                          .wide_block = wide_block_f64,
                          .wide_block_f32 = wide_block_f32,
                          .tile_norms = tile_norms_f64,
                          .tile_norms_f32 = tile_norms_f32,
                          .margin_block = margin_block_f64,
                          .margin_block_f32 = margin_block_f32,
                          .add_radius_term = add_radius_term_f64,
                          .add_radius_term_f32 = add_radius_term_f32,
                          .combine = combine_f64,
                          .combine_f32 = combine_f32,
                          .block_sums = block_sums_f64,
                          .block_sums_f32 = block_sums_f32,
                          .lowest = lowest_f64,
                          .lowest_f32 = lowest_f32,
                          .lowest_among = lowest_among,
                          .narrow = narrow,
                          .add_widened = add_widened,
                          .dot = dot_f64,
                          .dot_f32 = dot_f32,
                          .clipped_sum = clipped_sum,
                          .radial_derivative = radial_derivative,
                          .quadratic_forms = quadratic_forms,
                          .running_squares = running_squares,
                          .project = project,
                          .sin_cos = sin_cos,
                          .signed_root = signed_root};
