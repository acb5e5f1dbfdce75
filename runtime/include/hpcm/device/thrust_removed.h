// Restores what version 3 removed from Thrust.
#pragma once

THRUST_NAMESPACE_BEGIN

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

template <class T>
struct identity : unary_function<T, T> {
  __host__ __device__ constexpr T operator()(const T &value) const { return value; }
};

THRUST_NAMESPACE_END
