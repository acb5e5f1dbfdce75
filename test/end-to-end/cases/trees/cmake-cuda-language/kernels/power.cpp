__device__ unsigned power(unsigned base) {
  unsigned result = 1;
  for (int i = 0; i < EXPONENT; ++i)
    result *= base;
  return result;
}
