#include "Watchers.h"

namespace hpcm::simulation {
namespace {

class DevicePointer : public Watcher {
public:
  using Watcher::Watcher;

  void onAccess(const Access &access) override {
    const Object &object = access.address.object->root();
    if (object.space == Object::Space::Device)
      rank.report(
          {"device-pointer", access.site,
           llvm::formatv(
               "host code {0} device memory, which crashes on a GPU; copy it with cudaMemcpy",
               access.isWrite ? "writes" : "reads"),
           originOf(object)});
  }
};

} // namespace

std::unique_ptr<Watcher> watchDevicePointer(Rank &rank) {
  return std::make_unique<DevicePointer>(rank);
}

} // namespace hpcm::simulation
