// Launches a kernel whose parameter types C++ cannot name, through a lambda that calls it. Two
// things that a direct call gives have to be restored: 0 and NULL are pointers where the kernel
// needs one, and a conversion operator runs once.
#ifndef HPCM_CPU_CALL_BY_NAME_H
#define HPCM_CPU_CALL_BY_NAME_H

#include <hpcm/cpu/bound_kernel.h>

namespace hpcm {
namespace cpu {

template <class... Types>
struct List {};

template <class ByName, class... Stored>
auto accepts(int)
    -> decltype(std::declval<ByName &>()(std::declval<Stored &>()...), std::true_type());
template <class ByName, class... Stored>
std::false_type accepts(long);

// Stands for a 0 or NULL that the kernel takes as a pointer.
struct Null final {
  explicit Null(long value) {
    if (value != 0)
      fail("a kernel was given an integer for a pointer parameter");
  }
  Null(const Null &) = delete;
  template <class T>
  operator T *() const {
    return nullptr;
  }
};

template <class T>
using IfScalar = typename std::enable_if<std::is_scalar<T>::value>::type;

// Stands for an object that the kernel takes as a scalar, and remembers the converted value.
template <class T>
class ConvertOnce {
public:
  explicit ConvertOnce(T &argument) : source(argument) {}
  ConvertOnce(const ConvertOnce &) = delete;

  template <class To, class = IfScalar<To>,
            class = typename std::enable_if<std::is_convertible<T &, To>::value>::type>
  operator To() {
    To value;
    if (__sync_bool_compare_and_swap(&state, waiting, converting)) {
      value = source;
      __builtin_memcpy(bytes, &value, sizeof value);
      __atomic_store_n(&state, converted, __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != converted)
      backOff(1);
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
  }

private:
  enum { waiting, converting, converted };
  T &source;
  int state = waiting;
  char bytes[sizeof(long double)] = {};
};

// Is a T wherever the kernel takes one, but hides T's conversions.
template <class T>
struct Unconvertible : T {
  template <class To, class = IfScalar<To>>
  operator To() = delete;
};

// How an argument is kept if the kernel takes it as it is. An object is not copied unless that is
// trivial: it may own device memory, and only be there to be converted.
template <class Argument, class Value = typename std::decay<Argument>::type>
using Kept = typename std::conditional<std::is_trivially_copyable<Value>::value &&
                                           std::is_constructible<Value, Argument &>::value,
                                       Value, Argument &>::type;

// Finds the arguments that must be a Null for the call to be well formed. `type` lists them all,
// or is void if there is no such choice.
template <class ByName, class Done, class... Rest>
struct FindNulls;
template <class ByName, class... Done>
struct FindNulls<ByName, List<Done...>>
    : std::conditional<decltype(accepts<ByName, Done...>(0))::value, List<Done...>, void> {};
template <class ByName, class... Done, class Next, class... Rest>
struct FindNulls<ByName, List<Done...>, Next, Rest...> {
  using AsItIs = FindNulls<ByName, List<Done..., Next>, Rest...>;
  static constexpr bool tryNull =
      std::is_void<typename AsItIs::type>::value &&
      (std::is_same<Next, int>::value || std::is_same<Next, long>::value);
  using type = typename std::conditional<tryNull, FindNulls<ByName, List<Done..., Null>, Rest...>,
                                         AsItIs>::type::type;
};

// How to store an argument, given those before and after it.
template <class ByName, class Before, class Argument, class After,
          class Value = typename std::decay<Argument>::type,
          bool MayConvert = std::is_class<Value>::value && !__is_final(Value)>
struct Storage {
  using Type =
      typename std::conditional<std::is_same<Value, Null>::value, Null, Kept<Argument>>::type;
};
template <class ByName, class... Before, class Argument, class... After, class Value>
struct Storage<ByName, List<Before...>, Argument, List<After...>, Value, true> {
  using Converted = ConvertOnce<typename std::remove_reference<Argument>::type>;

  template <class Probe>
  using Accepts = decltype(accepts<ByName, Before..., Probe, After...>(0));
  // Tested in this order so that nothing derives from a type that has no conversion.
  using Probe =
      typename std::conditional<Accepts<Converted>::value, Unconvertible<Value>, Argument>::type;
  using Type = typename std::conditional<Accepts<Probe>::value, Kept<Argument>, Converted>::type;
};

template <class ByName, class... Done, class... Arguments>
void launchStored(List<Done...>, List<>, const Configuration &configuration, ByName byName,
                  Arguments &...arguments) {
  launchBound<Done...>(configuration, byName, arguments...);
}

template <class ByName, class... Done, class Next, class... Rest, class... Arguments>
void launchStored(List<Done...>, List<Next, Rest...>, const Configuration &configuration,
                  ByName byName, Arguments &...arguments) {
  using Stored = typename Storage<ByName, List<Done...>, Next, List<Rest...>>::Type;
  launchStored(List<Done..., Stored>(), List<Rest...>(), configuration, byName, arguments...);
}

template <class ByName, class... Arguments>
void launchByName(const Configuration &configuration, ByName byName, Arguments &&...arguments) {
  using Found = typename FindNulls<ByName, List<>, Arguments...>::type;
  static_assert(!std::is_void<Found>::value, "no kernel of this name takes these arguments");
  launchStored(List<>(), Found(), configuration, byName, arguments...);
}

} // namespace cpu
} // namespace hpcm

#endif
