#include "bootstrap/stall.h"

#include <sstream>
#include <stdexcept>

namespace hpcm::bootstrap {

std::string Stall::encode() const {
  return std::to_string(balance) + (overdue ? " 1" : " 0") + (canBuffer ? " 1 " : " 0 ") +
         sendingCall + '\0' + description;
}

Stall Stall::decode(const std::string &text) {
  Stall stall;
  std::istringstream fields(text);
  fields >> stall.balance >> stall.overdue >> stall.canBuffer;
  fields.ignore();
  std::getline(fields, stall.sendingCall, '\0');
  if (!std::getline(fields, stall.description, '\0'))
    throw std::runtime_error("the connection between rank and launcher carried foreign data");
  return stall;
}

std::string bufferingWarning(const std::string &calls) {
  return "warning: " + calls +
         " can go on only if a message is buffered, which MPI does not promise; post the receive "
         "first, or use HPCM_Sendrecv";
}

} // namespace hpcm::bootstrap
