#include "device/messages/queue.h"

#include "device/messages/backend.h"
#include "device/messages/sharing.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <utility>

namespace hpcm::device {
namespace {

constexpr size_t scratchBytes = 1 << 20;
constexpr size_t mostTables = 64;
constexpr size_t mostSpareBytes = size_t(256) << 20;
// What every GPU accepts in a 2D or 3D copy.
constexpr size_t largestPitch = INT32_MAX;

void require(hpcmError_t error, const char *action) {
  if (error != hpcmSuccess)
    deviceMemory->fail(std::string("could not ") + action + ": " + hpcmGetErrorString(error));
}

MessageKernels loadKernels() {
  MessageKernels kernels = {};
  Dl_info own = {};
  if (dladdr(reinterpret_cast<void *>(loadKernels), &own) == 0)
    return kernels;
  const auto file =
      std::filesystem::path(own.dli_fname).replace_filename(backend::messageKernelsFile);
  void *library = dlopen(file.c_str(), RTLD_NOW);
  if (void *find = library ? dlsym(library, "hpcmFindMessageKernels") : nullptr)
    reinterpret_cast<decltype(&hpcmFindMessageKernels)>(find)(&kernels);
  return kernels;
}

void freeQuietly(void *memory) {
  succeedsQuietly([&] { return hpcmFree(memory); });
}

} // namespace

MessageQueue::MessageQueue(int device) : device(device) {
  const OnDevice here(device);
  require(backend::createMessageStream(&stream), "create a stream for messages");
}

// The device may have failed or been unloaded by now, and then nothing is left to destroy.
MessageQueue::~MessageQueue() {
  const OnDevice here(device);
  succeedsQuietly([&] { return backend::streamDestroy(stream); });
  for (hpcmEvent_t event : events)
    if (event)
      succeedsQuietly([&] { return backend::eventDestroy(event); });
  for (const auto &[layout, table] : tables)
    freeQuietly(table.runs);
  for (const auto &[size, memory] : spares)
    freeQuietly(memory);
  if (scratch)
    freeQuietly(scratch);
}

void MessageQueue::startCopy(const Box &box, void *packed, Direction direction) {
  auto *const gapless = static_cast<std::byte *>(packed);
  const size_t planeBytes = box.width * box.rows;
  const bool fitsPitch = box.rows > 1 && box.rowPitch <= largestPitch;
  const bool isVolume = fitsPitch && box.planePitch % box.rowPitch == 0 &&
                        box.planePitch / box.rowPitch >= box.rows && box.planePitch <= largestPitch;
  if (box.planes > 1 && !isVolume) {
    for (size_t plane = 0; plane < box.planes; ++plane)
      startCopy({box.start + plane * box.planePitch, box.width, box.rows, box.rowPitch},
                gapless + plane * planeBytes, direction);
    return;
  }
  if (box.rows > 1 && !fitsPitch) {
    for (size_t row = 0; row < box.rows; ++row)
      startCopy({box.start + row * box.rowPitch, box.width}, gapless + row * box.width, direction);
    return;
  }

  hpcmMemcpy3DParms copy = {};
  copy.srcPtr = {box.start, box.rowPitch, box.width, isVolume ? box.planePitch / box.rowPitch : 0};
  copy.dstPtr = {packed, box.width, box.width, box.rows};
  copy.extent = {box.width, box.rows, box.planes};
  copy.kind = hpcmMemcpyDefault;
  if (direction == Direction::unpack)
    std::swap(copy.srcPtr, copy.dstPtr);
  const hpcmPitchedPtr &to = copy.dstPtr, &from = copy.srcPtr;
  require(box.planes > 1 ? hpcmMemcpy3DAsync(&copy, stream)
          : box.rows > 1 ? backend::memcpy2DAsync(to.ptr, to.pitch, from.ptr, from.pitch, box.width,
                                                  box.rows, copy.kind, stream)
                         : backend::memcpyAsync(to.ptr, from.ptr, box.width, copy.kind, stream),
          "copy a message to or from device memory");
}

bool MessageQueue::hasKernels() {
  if (!kernels) {
    const OnDevice here(device);
    kernels = backend::hasMessageKernels(device) ? loadKernels() : MessageKernels();
    // Only a launch shows whether the driver takes the code.
    const CombineJob nothing = {Number::u8, Operator::sum, nullptr, nullptr, nullptr, 0};
    if (kernels->combine && !succeedsQuietly([&] { return kernels->combine(nothing, stream); }))
      kernels = MessageKernels();
  }
  return kernels->combine != nullptr;
}

const MessageQueue::Table &
MessageQueue::tableOf(const std::shared_ptr<const DeviceLayout> &layout) {
  if (const auto known = tables.find(layout); known != tables.end())
    return known->second;
  if (tables.size() == mostTables) {
    finish();
    for (const auto &[old, table] : std::exchange(tables, {}))
      giveBack(table.runs);
  }
  const size_t bytes = layout->runs.size() * sizeof(DeviceRun);
  Table table = {borrowOrFail(bytes), size_t(layout->extent)};
  for (const DeviceRun &run : layout->runs)
    table.bits |= run.offset | run.stride | run.length;
  startCopy({static_cast<std::byte *>(table.runs), bytes},
            const_cast<DeviceRun *>(layout->runs.data()), Direction::unpack);
  return tables[layout] = table;
}

void MessageQueue::startKernel(void *start, const std::shared_ptr<const DeviceLayout> &layout,
                               size_t skip, size_t size, void *packed, Direction direction) {
  const OnDevice here(device);
  if (!scratch)
    scratch = borrowOrFail(scratchBytes);
  const Table &table = tableOf(layout);
  const size_t bits = table.bits | reinterpret_cast<size_t>(start) | skip | size;
  const size_t word = bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
  for (size_t done = 0; done < size; done += scratchBytes) {
    const Box part = {static_cast<std::byte *>(scratch), std::min(scratchBytes, size - done)};
    void *const place = static_cast<std::byte *>(packed) + done;
    if (direction == Direction::unpack)
      startCopy(part, place, direction);
    require(kernels->pack({static_cast<char *>(start), static_cast<char *>(scratch),
                           static_cast<const DeviceRun *>(table.runs), layout->runs.size(),
                           layout->size, layout->extent, skip + done, part.width, word, direction},
                          stream),
            "launch the kernel that packs messages");
    if (direction == Direction::pack)
      startCopy(part, place, direction);
  }
}

void MessageQueue::startCombining(Number number, Operator op, const void *left, const void *right,
                                  void *out, size_t count) {
  const OnDevice here(device);
  require(kernels->combine({number, op, left, right, out, count}, stream),
          "launch the kernel that reduces messages");
}

DeviceQueue::Ticket MessageQueue::mark() {
  const OnDevice here(device);
  hpcmEvent_t &event = events[++lastTicket % events.size()];
  if (!event)
    require(backend::eventCreateWithFlags(&event, hpcmEventDisableTiming), "create an event");
  require(backend::eventRecord(event, stream), "record an event");
  return lastTicket;
}

void MessageQueue::wait(Ticket ticket) {
  require(backend::eventSynchronize(events[ticket % events.size()]), "finish a copy on the device");
}

void MessageQueue::finish() {
  require(backend::streamSynchronize(stream), "finish a message's work on the device");
}

void *MessageQueue::borrow(size_t size) {
  if (const auto spare = spares.lower_bound(size);
      spare != spares.end() && spare->first / 4 <= size)
    return spares.extract(spare).mapped();
  const OnDevice here(device);
  void *memory = nullptr;
  if (!succeedsQuietly([&] { return hpcmMalloc(&memory, size); }))
    return nullptr;
  markAsRuntimes(memory);
  return memory;
}

void *MessageQueue::borrowOrFail(size_t size) {
  void *memory = borrow(size);
  require(memory ? hpcmSuccess : hpcmErrorMemoryAllocation,
          "pack a message with a kernel (HPCM_DEVICE_PACK=strided needs no memory)");
  return memory;
}

void MessageQueue::giveBack(void *memory) {
  spares.emplace(findAllocation(memory)->bytes, memory);
  size_t total = 0;
  std::erase_if(spares, [&](const auto &spare) {
    total += spare.first;
    if (total > mostSpareBytes)
      freeQuietly(spare.second);
    return total > mostSpareBytes;
  });
}

const void *MessageQueue::open(const Passport &passport) {
  const OnDevice here(device);
  return openShared(passport, device);
}

} // namespace hpcm::device
