#include "comm/error.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>

namespace hpcm::comm {
namespace {

std::string formatted(const char *format, va_list arguments) {
  std::array<char, HPCM_MAX_ERROR_STRING> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

std::map<int, AddedError> addedErrors;

} // namespace

Error makeError(int errorClass, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string detail = formatted(format, arguments);
  va_end(arguments);
  return {errorClass, detail};
}

void fail(int errorClass, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string detail = formatted(format, arguments);
  va_end(arguments);
  throw Error(errorClass, detail);
}

int &lastUsedErrorCode() {
  static int code = HPCM_ERR_LASTCODE;
  return code;
}

int addError(std::optional<int> errorClass) {
  const int code = ++lastUsedErrorCode();
  addedErrors.emplace(code, AddedError{errorClass.value_or(code)});
  return code;
}

AddedError *findAddedError(int code) {
  const auto found = addedErrors.find(code);
  return found == addedErrors.end() ? nullptr : &found->second;
}

const char *describeErrorClass(int errorClass) {
  if (const AddedError *added = findAddedError(errorClass))
    return added->text.c_str();
#define MEANING(name, text)                                                                        \
  case name:                                                                                       \
    return #name ": " text
  switch (errorClass) {
    MEANING(HPCM_SUCCESS, "no error");
    MEANING(HPCM_ERR_BUFFER, "invalid buffer");
    MEANING(HPCM_ERR_COUNT, "invalid count");
    MEANING(HPCM_ERR_TYPE, "invalid datatype");
    MEANING(HPCM_ERR_TAG, "invalid tag");
    MEANING(HPCM_ERR_COMM, "invalid communicator");
    MEANING(HPCM_ERR_RANK, "invalid rank");
    MEANING(HPCM_ERR_ROOT, "invalid root");
    MEANING(HPCM_ERR_GROUP, "invalid group");
    MEANING(HPCM_ERR_OP, "invalid reduction operation");
    MEANING(HPCM_ERR_TOPOLOGY, "invalid topology");
    MEANING(HPCM_ERR_DIMS, "invalid dimensions");
    MEANING(HPCM_ERR_ARG, "invalid argument");
    MEANING(HPCM_ERR_UNKNOWN, "unknown error");
    MEANING(HPCM_ERR_TRUNCATE, "message longer than its buffer");
    MEANING(HPCM_ERR_OTHER, "other error");
    MEANING(HPCM_ERR_INTERN, "internal error");
    MEANING(HPCM_ERR_IN_STATUS, "the error is in a status");
    MEANING(HPCM_ERR_PENDING, "request still pending");
    MEANING(HPCM_ERR_REQUEST, "invalid request");
    MEANING(HPCM_ERR_KEYVAL, "invalid attribute key");
    MEANING(HPCM_ERR_NO_MEM, "out of memory");
    MEANING(HPCM_ERR_INFO, "invalid info object");
    MEANING(HPCM_ERR_INFO_KEY, "invalid info key");
    MEANING(HPCM_ERR_INFO_VALUE, "invalid info value");
    MEANING(HPCM_ERR_INFO_NOKEY, "no such info key");
    MEANING(HPCM_ERR_WIN, "invalid window");
    MEANING(HPCM_ERR_BASE, "invalid base address");
    MEANING(HPCM_ERR_SIZE, "invalid size");
    MEANING(HPCM_ERR_DISP, "invalid displacement");
    MEANING(HPCM_ERR_LOCKTYPE, "invalid kind of lock");
    MEANING(HPCM_ERR_ASSERT, "invalid assertion");
    MEANING(HPCM_ERR_RMA_CONFLICT, "conflicting accesses to a window");
    MEANING(HPCM_ERR_RMA_SYNC, "one-sided calls out of order");
    MEANING(HPCM_ERR_RMA_RANGE, "access outside the window");
    MEANING(HPCM_ERR_RMA_ATTACH, "memory cannot be attached");
    MEANING(HPCM_ERR_RMA_SHARED, "memory cannot be shared");
    MEANING(HPCM_ERR_RMA_FLAVOR, "wrong kind of window");
    MEANING(HPCM_ERR_FILE, "invalid file");
    MEANING(HPCM_ERR_NOT_SAME, "the ranks passed different arguments");
    MEANING(HPCM_ERR_AMODE, "invalid mode of access");
    MEANING(HPCM_ERR_UNSUPPORTED_DATAREP, "unsupported data representation");
    MEANING(HPCM_ERR_UNSUPPORTED_OPERATION, "unsupported operation on a file");
    MEANING(HPCM_ERR_NO_SUCH_FILE, "no such file");
    MEANING(HPCM_ERR_FILE_EXISTS, "the file exists");
    MEANING(HPCM_ERR_BAD_FILE, "invalid file name");
    MEANING(HPCM_ERR_ACCESS, "permission denied");
    MEANING(HPCM_ERR_NO_SPACE, "no space left");
    MEANING(HPCM_ERR_QUOTA, "quota exceeded");
    MEANING(HPCM_ERR_READ_ONLY, "the file is read-only");
    MEANING(HPCM_ERR_FILE_IN_USE, "the file is in use");
    MEANING(HPCM_ERR_DUP_DATAREP, "the data representation is already defined");
    MEANING(HPCM_ERR_CONVERSION, "data conversion failed");
    MEANING(HPCM_ERR_IO, "input or output failed");
    MEANING(HPCM_ERR_LASTCODE, "the last error code");
  default:
    return nullptr;
  }
#undef MEANING
}

} // namespace hpcm::comm
