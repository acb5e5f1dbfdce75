// Which call of the program a thread is in.
#ifndef HPCM_COMM_CALL_H
#define HPCM_COMM_CALL_H

#include <hpcm/call_site.h>

#include <string>
#include <utility>

namespace hpcm::comm {

[[gnu::tls_model("initial-exec")]] inline constinit thread_local const char *currentFunction = "";

struct Call {
  static Call current() { return {currentFunction, hpcm_call_site}; }

  bool operator==(const Call &) const = default;
  std::string text() const { return site ? std::string(function) + " at " + site : function; }

  const char *function;
  /// Null if it is not known.
  const char *site;
};

/// Calls nest, since a program's callbacks may call the runtime.
class CallScope {
public:
  explicit CallScope(const char *function) : outer(std::exchange(currentFunction, function)) {}
  CallScope(const CallScope &) = delete;
  ~CallScope() { currentFunction = outer; }

private:
  const char *outer;
};

} // namespace hpcm::comm

#endif
