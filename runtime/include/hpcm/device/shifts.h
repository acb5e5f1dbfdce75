// Shifts whose count may be the operand's width or more. On an NVIDIA GPU all bits are then shifted
// out, and these give that result on every device.
#ifndef HPCM_DEVICE_SHIFTS_H
#define HPCM_DEVICE_SHIFTS_H

#if defined(HPCM_DEVICE_CUDA) && defined(__CUDA_ARCH__)
#define HPCM_FITS(value, count) true
#else
#define HPCM_FITS(value, count) (size_t(count) < 8 * sizeof(+(value)))
#endif

template <class T, class Count>
__host__ __device__ constexpr auto hpcmShiftLeft(T value, Count count) -> decltype(value << count) {
  return HPCM_FITS(value, count) ? value << count : 0;
}

template <class T, class Count>
__host__ __device__ constexpr auto hpcmShiftRight(T value, Count count)
    -> decltype(value >> count) {
  return HPCM_FITS(value, count) ? value >> count : value >> (8 * sizeof(+value) - 1) >> 1;
}

#undef HPCM_FITS

#endif
