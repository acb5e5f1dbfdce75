#include "transport/short_messages.h"

#include "transport/loss.h"

#include <ucp/api/ucp.h>

namespace hpcm::transport {

bool ShortMessages::send(ucp_ep *endpoint, const Header &header, const Data &data) {
  Message message; // NOLINT(*-member-init): only what is sent is filled in.
  message.header = header;
  data.pack(0, message.bytes.data(), data.size);
  ucp_request_param_t parameters{};
  parameters.op_attr_mask = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  parameters.memory_type = UCS_MEMORY_TYPE_HOST;
  return ucp_tag_send_nbx(endpoint, &message, sizeof header + data.size, 0, &parameters) == nullptr;
}

bool ShortMessages::listen(ucp_worker *worker) {
  ucp_request_param_t parameters{};
  parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                            UCP_OP_ATTR_FIELD_MEMORY_TYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
  parameters.memory_type = UCS_MEMORY_TYPE_HOST;
  parameters.user_data = this;
  parameters.cb.recv = [](void *request, ucs_status_t status, const ucp_tag_recv_info_t *details,
                          void *context) {
    auto &self = *static_cast<ShortMessages *>(context);
    if (status == UCS_OK)
      self.listener.arrived(self.inbox.header,
                            {details->length - sizeof(Header), self.inbox.bytes.data()});
    else if (status != UCS_ERR_CANCELED)
      lose("a transfer failed", ucs_status_string(status));
    self.receive = nullptr;
    self.hasCome = true;
    ucp_request_free(request);
  };
  for (bool delivered = false;; delivered = true) {
    hasCome = false;
    void *request = ucp_tag_recv_nbx(worker, &inbox, sizeof inbox, 0, 0, &parameters);
    if (UCS_PTR_IS_ERR(request))
      lose("cannot receive", ucs_status_string(UCS_PTR_STATUS(request)));
    if (!hasCome) {
      receive = request;
      return delivered;
    }
  }
}

void ShortMessages::stopListening(ucp_worker *worker) {
  if (receive)
    ucp_request_cancel(worker, receive);
}

} // namespace hpcm::transport
