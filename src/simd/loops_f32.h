/* Template: the loops that exist in single precision only. simd.h says what each computes. */
typedef float quad __attribute__((vector_size(16)));
typedef uint32_t quad_bits __attribute__((vector_size(16)));

INLINE quad quad_min(quad x, quad y) {
#ifdef __SSE2__
  return _mm_min_ps(x, y);
#else
  const quad_bits less = (quad_bits)(x < y);
  return (quad)((less & (quad_bits)x) | (~less & (quad_bits)y));
#endif
}

/* Short vectors, since the processors' own gathers are no quicker than single loads. */
static TARGET float lowest_among(const float *cost, const uint16_t *slots, const float *values,
                                 const float *noise, float factor, float level) {
  quad parts[WIDTH / 4];
  UNROLL for (uint32_t j = 0; j < WIDTH; j += 4) {
    const quad own = {cost[slots[j]], cost[slots[j + 1]], cost[slots[j + 2]], cost[slots[j + 3]]};
    quad value;
    quad draw;
    memcpy(&value, values + j, sizeof value);
    memcpy(&draw, noise + j, sizeof draw);
    const quad_bits bits = (quad_bits)((own - value - level) - factor * draw);
    parts[j / 4] = (quad)((bits & ~(uint32_t)(WIDTH - 1)) | (quad_bits){j, j + 1, j + 2, j + 3});
  }
  quad least = quad_min(quad_min(parts[0], parts[1]), quad_min(parts[2], parts[3]));
  least = quad_min(least, (quad){least[2], least[3], least[0], least[1]});
  return least[0] < least[1] ? least[0] : least[1];
}
