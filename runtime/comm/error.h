#ifndef HPCM_COMM_ERROR_H
#define HPCM_COMM_ERROR_H

#include <hpcm/mpi.h>

#include <optional>
#include <stdexcept>
#include <string>

namespace hpcm::comm {

/// What a call reports to its error handler.
struct Error : std::runtime_error {
  Error(int errorClass, const std::string &detail)
      : std::runtime_error(detail), errorClass(errorClass) {}

  int errorClass;
};

[[gnu::format(printf, 2, 3)]] Error makeError(int errorClass, const char *format, ...);
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void fail(int errorClass, const char *format,
                                                             ...);

/// An error class or code that the program has added.
struct AddedError {
  int errorClass;
  std::string text{};
};
/// Returns the new code. With no class, it is a class itself.
int addError(std::optional<int> errorClass);
/// Null if `code` is no added one.
AddedError *findAddedError(int code);
/// The value of the attribute HPCM_LASTUSEDCODE.
int &lastUsedErrorCode();

/// The name and meaning of an error class, or the text of an added code; null if there is none.
const char *describeErrorClass(int errorClass);

/// The argument behind a pointer that must not be null.
template <class T>
T &required(T *pointer, const char *name) {
  if (!pointer)
    fail(HPCM_ERR_ARG, "%s is a null pointer", name);
  return *pointer;
}

inline int checkedCount(int count) {
  if (count < 0)
    fail(HPCM_ERR_COUNT, "the count %d is negative", count);
  return count;
}

} // namespace hpcm::comm

#endif
