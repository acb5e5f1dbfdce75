#include "checkpoint/launch.h"

#include "checkpoint/protocol.h"

#include <unistd.h>

#include <atomic>
#include <charconv>
#include <cstdlib>

namespace hpcm::checkpoint {
namespace {

template <class Number>
void readNumber(const char *variable, Number &number) {
  if (const char *text = std::getenv(variable))
    std::from_chars(text, text + std::strlen(text), number);
}

} // namespace

const Launch &launch() {
  // The first call that has an environment comes before there are threads.
  static constinit Launch known;
  static constinit std::atomic<bool> isKnown = false;
  if (isKnown.load(std::memory_order_acquire) || !environ)
    return known;
  if (const char *folder = std::getenv(folderVariable); folder && std::getenv(socketVariable)) {
    std::string_view(folder).copy(known.folder, sizeof known.folder - 1);
    if (const char *own = std::getenv(carriedVariable))
      std::string_view(own).copy(known.privateFolder, sizeof known.privateFolder - 1);
    readNumber(socketVariable, known.socket);
    readNumber(lockVariable, known.lock);
    readNumber(resumedVariable, known.resumed);
    readNumber(runVariable, known.run);
    readNumber(leaseVariable, known.lease);
    readNumber(bootstrap::rankVariable, known.rank);
    readNumber(bootstrap::sizeVariable, known.ranks);
  }
  isKnown.store(true, std::memory_order_release);
  return known;
}

} // namespace hpcm::checkpoint
