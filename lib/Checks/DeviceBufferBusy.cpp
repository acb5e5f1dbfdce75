// MPI knows nothing of streams, so it may send a buffer that the device is still writing.
#include "Overlap.h"
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

using api::Role;

class DeviceBufferBusy : public Watcher {
public:
  using Watcher::Watcher;

  void onLaunch(const Site &site, llvm::ArrayRef<Value> written, const Value &stream) override {
    for (const Value &address : written)
      add({{address}, stream, site, /*isKernel=*/true});
  }

  void onUnseen(unsigned activities) override {
    if (activities & usesDevice)
      finish(nullptr);
  }

  void onCall(const Call &call) override {
    const llvm::StringRef op = call.function->op;
    if (call.function->isMessaging) {
      if (!call.function->isPersistent)
        checkSend(call);
      return;
    }
    const Value *stream = call.find(Role::Stream), *target = call.find(Role::Write);
    if (op == "device.stream_wait_event") {
      // Waiting for that stream is now waiting for others too.
      for (Write &write : writes)
        write.isChained = true;
    } else if (op.contains("stream") && (op.contains("synchronize") || op.contains("query"))) {
      finish(stream);
    } else if (target && stream) {
      // A copy to pageable memory is complete when its call returns.
      const Value *bytes =
          op.contains("2_d") || op.contains("2d") ? nullptr : call.find(Role::Bytes);
      if (target->isAddress() && target->object->space >= Object::Space::Pinned)
        add({{*target, bytes ? bytes->known() : std::nullopt},
             *stream,
             call.site,
             /*isKernel=*/false});
      else
        finish(stream);
    } else if (llvm::any_of(std::array{"synchronize", "query", "memcpy", "free", "reset", "capture",
                                       "callback", "host_func"},
                            [&](const char *part) { return op.contains(part); })) {
      finish(nullptr);
    }
  }

  void onStart(const Request &request) override {
    if (request.call.function->isPersistent)
      checkSend(request.call);
  }

private:
  struct Write {
    Stretch stretch;
    Value stream;
    Site site;
    bool isKernel;
    const Guard *guard = nullptr;
    Time started = 0;
    bool isChained = false;
  };

  void add(Write write) {
    constexpr size_t most = 64;
    write.guard = rank.guards.current();
    write.started = rank.guards.tick();
    if (writes.size() == most)
      writes.erase(writes.begin());
    writes.push_back(write);
  }

  /// The default stream waits for the others, and they for it.
  void finish(const Value *stream) {
    auto isOwn = [](const Value &each) {
      return each.isInteger() && each.meaning == Value::Meaning::Handle && !each.name;
    };
    std::erase_if(writes, [&](const Write &write) {
      if (stream && !write.isChained && isOwn(*stream) && isOwn(write.stream) &&
          !stream->isSameAs(write.stream))
        return false;
      if (write.isKernel)
        finishedKernels[write.stretch.address.object][write.site.key] = write.started;
      return true;
    });
  }

  /// A kernel may be at work on the inside of a field while its edge, which another has finished,
  /// is sent.
  bool hasOtherSource(const Write &write, Time lastSent) {
    return llvm::any_of(finishedKernels[write.stretch.address.object], [&](const auto &kernel) {
      return kernel.first != write.site.key && kernel.second > lastSent;
    });
  }

  void checkSend(const Call &call) {
    const Time lastSent = std::exchange(sendTimes[call.site.key], rank.guards.tick());
    for (const Buffer &buffer : call.buffers) {
      const std::optional<Stretch> sent = buffer.isWritten ? std::nullopt : stretchOf(buffer);
      for (const Write &write : sent ? writes : std::vector<Write>()) {
        const Value &address = write.stretch.address;
        if (address.object != sent->address.object ||
            (rank.guards.holds(write.guard) != Truth::Yes &&
             rank.guards.isGuardedSince(write.started)))
          continue;
        const bool isSure = write.isKernel ? sent->isWholeObject() : overlap(write.stretch, *sent);
        if (!isSure && (!write.isKernel || hasOtherSource(write, lastSent) ||
                        (address.index() != 0 && !address.isSameAs(sent->address))))
          continue;
        const char *writer = write.isKernel ? "a kernel" : "an asynchronous copy";
        rank.report(
            {"device-buffer-busy",
             call.site,
             llvm::formatv(
                 "{0} sends a buffer that {1} may still be writing; synchronize its stream first",
                 call.function->legacy, writer),
             {noteAt(write.site,
                     write.isKernel ? "the kernel is launched here" : "the copy starts here")},
             isSure || lastSent ? Finding::Certainty::Sure : Finding::Certainty::IfAlways});
        return;
      }
    }
  }

  std::vector<Write> writes;
  /// When each launch that wrote an object, and that is known to be over, last started.
  llvm::DenseMap<const Object *, llvm::DenseMap<Identity, Time>> finishedKernels;
  llvm::DenseMap<Identity, Time> sendTimes;
};

} // namespace

std::unique_ptr<Watcher> watchDeviceBufferBusy(Rank &rank) {
  return std::make_unique<DeviceBufferBusy>(rank);
}

} // namespace hpcm::simulation
