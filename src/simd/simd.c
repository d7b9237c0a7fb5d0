#include "simd/simd.h"

const simd_table *simd = &simd_portable;

#ifdef SIMD_HAS_AVX
#include <cpuid.h>

/* How many of AVX2 and AVX-512 both the processor and the operating system support. */
static size_t avx_level(void) {
  const unsigned saves_ymm = 0x06;
  const unsigned saves_zmm = 0xe6;
  const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA;
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics) {
    return 0;
  }
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if ((saved & saves_ymm) != saves_ymm || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
      !(b & bit_AVX2)) {
    return 0;
  }
  return (saved & saves_zmm) == saves_zmm && (b & bit_AVX512F) ? 2 : 1;
}

const simd_table *simd_available(size_t rank) {
  const simd_table *const tables[] = {&simd_portable, &simd_avx2, &simd_avx512};
  const size_t level = avx_level();
  return rank <= level ? tables[level - rank] : NULL;
}
#else
const simd_table *simd_available(size_t rank) {
  return rank == 0 ? &simd_portable : NULL;
}
#endif
