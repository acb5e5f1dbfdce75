#include "transport/ucx_worker.h"

#include "transport/handover.h"
#include "transport/loss.h"

#include <ucp/api/ucp.h>
#include <ucs/config/global_opts.h>
#include <ucs/debug/debug.h>
#include <ucs/debug/log_def.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace hpcm::transport {
namespace {

constexpr unsigned messageId = 0;
constexpr unsigned wakeId = 1;
constexpr unsigned pieceId = 2;

void setLogLevel(const char *level) {
  if (!std::getenv("UCX_LOG_LEVEL"))
    ucs_global_opts_set_value("LOG_LEVEL", level);
}

/// UCX takes these signals when it is loaded: it prints backtraces, and turns a hang-up into debug
/// logging. They belong to the program, unless the user has asked UCX for them.
__attribute__((constructor)) void returnSignals() {
  setLogLevel("fatal");
  if (!std::getenv("UCX_HANDLE_ERRORS"))
    for (const int signal : {SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGHUP})
      ucs_debug_disable_signal(signal);
  setLogLevel("error");
}

ucs_log_func_rc_t onLog(const char *, unsigned, const char *, ucs_log_level_t level,
                        const ucs_log_component_config_t *, const char *, va_list) {
  if (level <= UCS_LOG_LEVEL_ERROR)
    awaitLauncher();
  return UCS_LOG_FUNC_RC_CONTINUE;
}

void require(ucs_status_t status, const char *action) {
  if (status != UCS_OK)
    throw std::runtime_error(std::string("UCX cannot ") + action + ": " +
                             ucs_status_string(status));
}

void complete(ucs_status_t status, Completion &completion) {
  if (status != UCS_OK)
    lose("a transfer failed", ucs_status_string(status));
  completion.transferred();
}

void onSent(void *request, ucs_status_t status, void *completion) {
  ucp_request_free(request);
  complete(status, *static_cast<Completion *>(completion));
}

void onFetched(void *request, ucs_status_t status, size_t, void *completion) {
  onSent(request, status, completion);
}

ucs_status_t onArrival(void *listener, const void *headerBytes, size_t, void *data, size_t size,
                       const ucp_am_recv_param_t *details) {
  Header header{};
  std::memcpy(&header, headerBytes, sizeof header);
  const bool offered = (details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
  static_cast<Listener *>(listener)->arrived(
      header, offered ? Payload{size, nullptr, static_cast<Offer *>(data)} : Payload{size, data});
  return offered ? UCS_INPROGRESS : UCS_OK;
}

ucs_status_t onPiece(void *streams, const void *headerBytes, size_t, void *data, size_t size,
                     const ucp_am_recv_param_t *) {
  PieceHeader header{};
  std::memcpy(&header, headerBytes, sizeof header);
  static_cast<Streams *>(streams)->arrived(header, data, size);
  return UCS_OK;
}

/// A buffer of this type is a Scattered, which is also the state of each transfer.
ucp_datatype_t createScatteredType() {
  ucp_generic_dt_ops_t ops{};
  ops.start_pack = [](void *, const void *buffer, size_t) { return const_cast<void *>(buffer); };
  ops.start_unpack = [](void *, void *buffer, size_t) { return buffer; };
  ops.packed_size = [](void *state) { return static_cast<Scattered *>(state)->size(); };
  ops.pack = [](void *state, size_t offset, void *to, size_t room) {
    auto &data = *static_cast<Scattered *>(state);
    const size_t size = std::min(room, data.size() - offset);
    data.pack(offset, to, size);
    return size;
  };
  ops.unpack = [](void *state, size_t offset, const void *from, size_t size) {
    static_cast<Scattered *>(state)->unpack(offset, from, size);
    return UCS_OK;
  };
  ops.finish = [](void *) {};
  ucp_datatype_t type = 0;
  require(ucp_dt_create_generic(&ops, nullptr, &type), "create a datatype");
  return type;
}

ucs_memory_type_t memoryTypeOf(DeviceMemory::Vendor vendor) {
  return vendor == DeviceMemory::Vendor::nvidia ? UCS_MEMORY_TYPE_CUDA
         : vendor == DeviceMemory::Vendor::amd  ? UCS_MEMORY_TYPE_ROCM
                                                : UCS_MEMORY_TYPE_HOST;
}

/// The arguments that sending and fetching share.
struct Transfer {
  Transfer(const Data &data, ucp_datatype_t scatteredType, Completion &completion)
      : buffer(data.scattered ? data.scattered : data.block),
        count(data.scattered ? 1 : data.size) {
    parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                              UCP_OP_ATTR_FIELD_MEMORY_TYPE |
                              (data.scattered ? UCP_OP_ATTR_FIELD_DATATYPE : 0);
    parameters.datatype = scatteredType;
    parameters.user_data = &completion;
    parameters.memory_type = memoryTypeOf(data.vendor.value_or(DeviceMemory::Vendor::none));
  }

  void *buffer;
  size_t count;
  ucp_request_param_t parameters{};
};

/// UCX runs no callback for a transfer that ends at once.
void completeIfImmediate(ucs_status_ptr_t result, Completion &completion) {
  if (!UCS_PTR_IS_PTR(result))
    complete(UCS_PTR_STATUS(result), completion);
}

/// UCX finds out that one of its ways of sharing memory is closed only by failing in it.
std::string transportsWithinHost(int ranks) {
  // Another process can neither open the files of one that may not be dumped, nor read its memory.
  if (prctl(PR_GET_DUMPABLE) != 1)
    return "sysv";
  // A rank takes 4 MiB to start with, and more as messages wait.
  constexpr std::uint64_t roomForRank = 64 << 20;
  struct statvfs shm{};
  const bool roomy = statvfs("/dev/shm", &shm) == 0 && (shm.f_flag & ST_RDONLY) == 0 &&
                     shm.f_bavail * shm.f_frsize >= ranks * roomForRank;
  if (char byte = 0; readProcess(getpid(), reinterpret_cast<std::uintptr_t>(&shm), &byte, 1))
    return roomy ? "sm" : "sysv,cma";
  return roomy ? "posix,sysv" : "sysv";
}

/// All transports, but for the ways of sharing memory that are closed or of no use.
std::string transportsAcrossHosts(int localRanks) {
  const std::string open = localRanks > 1 ? transportsWithinHost(localRanks) : "";
  if (open == "sm")
    return "all";
  std::string closed = "^xpmem,knem";
  for (const std::string name : {"posix", "sysv", "cma"})
    if (open.find(name) == std::string::npos)
      closed += "," + name;
  return closed;
}

/// Also on a host with a faster network, since another host may lack it.
bool mayMeetTcp(const Settings &settings) { return settings.tcpOnly || !settings.oneHost; }

bool isTcpTheNetwork(const Settings &settings) {
  return settings.tcpOnly || (!settings.oneHost && access("/dev/infiniband", F_OK) != 0);
}

ucp_context_h createContext(const Settings &settings) {
  ucp_config_t *config = nullptr;
  require(ucp_config_read(nullptr, nullptr, &config), "read its settings");
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t *)> owner(config, ucp_config_release);
  if (settings.tcpOnly || settings.oneHost) {
    const std::string transports =
        (settings.tcpOnly ? "tcp" : transportsWithinHost(settings.ranks)) +
        (settings.carriesDeviceMemory ? ",cuda,rocm" : "");
    require(ucp_config_modify(config, "TLS", transports.c_str()), "set transports");
  } else if (!std::getenv("UCX_TLS")) {
    require(ucp_config_modify(config, "TLS", transportsAcrossHosts(settings.localRanks).c_str()),
            "set transports");
  }
  if (settings.oneHost)
    require(ucp_config_modify(config, "NET_DEVICES", settings.tcpOnly ? "lo" : "all"),
            "set devices");

  // With UCX's 8 KiB, an eager message or a piece takes many system calls, and is then put together
  // again.
  const std::string segment = std::to_string(Streams::longestPiece(settings.ranks) + 1024);
  if (mayMeetTcp(settings) && !std::getenv("UCX_TCP_TX_SEG_SIZE") &&
      !std::getenv("UCX_TCP_RX_SEG_SIZE"))
    for (const std::string name : {"TX_SEG_SIZE", "RX_SEG_SIZE"})
      // UCX 1.13 takes the name alone, and 1.22 only with its transport.
      if (ucp_config_modify(config, name.c_str(), segment.c_str()) != UCS_OK)
        ucp_config_modify(config, ("TCP_" + name).c_str(), segment.c_str());

  // TCP can only imitate a read of remote memory, by asking for a write.
  if (isTcpTheNetwork(settings) && !std::getenv("UCX_RNDV_SCHEME"))
    require(ucp_config_modify(config, "RNDV_SCHEME", "put_zcopy"), "choose a protocol");
  // UCX 1.22 would gather even one byte with sendmsg, which takes 9% longer than a copy and a send.
  if (isTcpTheNetwork(settings) && !std::getenv("UCX_ZCOPY_THRESH"))
    require(ucp_config_modify(config, "ZCOPY_THRESH", "2100"), "choose a protocol");

  ucp_params_t parameters{};
  parameters.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS;
  parameters.features =
      UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (mayMeetTcp(settings) ? UCP_FEATURE_TAG : 0);
  parameters.estimated_num_eps = settings.ranks;
  ucp_context_h context = nullptr;
  require(ucp_init(&parameters, config, &context), "start");
  return context;
}

} // namespace

UcxWorker::UcxWorker(const Settings &settings, Listener &listener, Streams &streams)
    : isOnTcp(isTcpTheNetwork(settings)), context(createContext(settings)),
      scatteredType(createScatteredType()), addresses(settings.ranks), endpoints(settings.ranks) {
  if (mayMeetTcp(settings))
    shortMessages.emplace(listener);
  ucs_log_push_handler(onLog);
  ucp_context_attr_t support{};
  support.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
  require(ucp_context_query(context, &support), "say which memory it supports");
  memoryTypes = support.memory_types;

  ucp_worker_params_t parameters{};
  parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  require(ucp_worker_create(context, &parameters, &worker), "create a worker");
  require(ucp_worker_get_efd(worker, &wakeDescriptor), "wait for events");

  ucp_am_handler_param_t handler{};
  handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                       UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
  handler.id = messageId;
  handler.flags = UCP_AM_FLAG_WHOLE_MSG;
  handler.cb = onArrival;
  handler.arg = &listener;
  require(ucp_worker_set_am_recv_handler(worker, &handler), "receive messages");
  handler.id = pieceId;
  handler.cb = onPiece;
  handler.arg = &streams;
  require(ucp_worker_set_am_recv_handler(worker, &handler), "receive messages");
  handler.id = wakeId;
  handler.cb = [](void *, const void *, size_t, void *, size_t, const ucp_am_recv_param_t *) {
    return UCS_OK;
  };
  require(ucp_worker_set_am_recv_handler(worker, &handler), "receive messages");
}

UcxWorker::~UcxWorker() {
  // Peers close their ends at the same time, which UCX would report.
  setLogLevel("fatal");
  if (shortMessages)
    shortMessages->stopListening(worker);
  ucp_worker_destroy(worker);
  ucp_dt_destroy(scatteredType);
  ucp_cleanup(context);
}

std::string UcxWorker::address() const {
  ucp_address_t *address = nullptr;
  size_t length = 0;
  require(ucp_worker_get_address(worker, &address, &length), "give its address");
  std::string bytes(reinterpret_cast<const char *>(address), length);
  ucp_worker_release_address(worker, address);
  return bytes;
}

ucp_ep *UcxWorker::endpoint(int peer) {
  if (endpoints[peer])
    return endpoints[peer];
  ucp_ep_params_t parameters{};
  parameters.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
  parameters.address = reinterpret_cast<const ucp_address_t *>(addresses[peer].data());
  if (const ucs_status_t status = ucp_ep_create(worker, &parameters, &endpoints[peer]))
    lose("cannot reach rank " + std::to_string(peer), ucs_status_string(status));
  return endpoints[peer];
}

void UcxWorker::send(int peer, const Header &header, const Data &data, Protocol protocol,
                     Completion &completion) {
  post(peer, messageId, std::as_bytes(std::span(&header, 1)), data, protocol, completion);
}

bool UcxWorker::sendShort(int peer, const Header &header, const Data &data) {
  return data.size <= ShortMessages::longest && !data.scattered &&
         ShortMessages::send(endpoint(peer), header, data);
}

void UcxWorker::sendPiece(int peer, const PieceHeader &header, const Data &data,
                          Completion &completion) {
  post(peer, pieceId, std::as_bytes(std::span(&header, 1)), data, Protocol::Eager, completion);
}

void UcxWorker::post(int peer, unsigned id, std::span<const std::byte> header, const Data &data,
                     Protocol protocol, Completion &completion) {
  auto [buffer, count, parameters] = Transfer(data, scatteredType, completion);
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
  parameters.flags = protocol == Protocol::Eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
  parameters.cb.send = onSent;
  completeIfImmediate(
      ucp_am_send_nbx(endpoint(peer), id, header.data(), header.size(), buffer, count, &parameters),
      completion);
}

void UcxWorker::fetch(Offer *offer, const Data &destination, Completion &completion) {
  auto [buffer, count, parameters] = Transfer(destination, scatteredType, completion);
  parameters.cb.recv_am = onFetched;
  completeIfImmediate(ucp_am_recv_data_nbx(worker, offer, buffer, count, &parameters), completion);
}

void UcxWorker::decline(Offer *offer) { ucp_am_data_release(worker, offer); }

bool UcxWorker::carries(DeviceMemory::Vendor vendor) const {
  return vendor == DeviceMemory::Vendor::none || (memoryTypes >> memoryTypeOf(vendor) & 1) != 0;
}

void UcxWorker::wake(int peer) {
  const ucp_request_param_t parameters{};
  void *request = ucp_am_send_nbx(endpoint(peer), wakeId, nullptr, 0, nullptr, 0, &parameters);
  if (UCS_PTR_IS_PTR(request))
    ucp_request_free(request);
}

bool UcxWorker::progress() {
  return (mustListen() && shortMessages->listen(worker)) || ucp_worker_progress(worker) != 0;
}

int UcxWorker::prepareToSleep() {
  return !mustListen() && ucp_worker_arm(worker) == UCS_OK ? wakeDescriptor : -1;
}

} // namespace hpcm::transport
