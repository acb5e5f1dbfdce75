// The section "handles" of a checkpoint.
#include "comm/buffered_send.h"
#include "comm/clock.h"
#include "comm/derivation.h"
#include "comm/process.h"
#include "comm/progress.h"
#include "comm/saved/table.h"
#include "common/handle_state.h"

#include <bit>
#include <tuple>

namespace hpcm::comm::saved {
namespace {

using checkpoint::Reader;
using checkpoint::Writer;

/// The files of `these` that `others` lacks, in the order in which their ranks have opened them.
std::vector<Ref<File>> filesOnlyIn(std::vector<Ref<File>> these,
                                   const std::vector<Ref<File>> &others) {
  std::erase_if(these, [&](const auto &file) { return !file || std::ranges::count(others, file); });
  std::ranges::sort(these, {}, [](const auto &file) {
    return file->comm->context(file->comm->rank, Channel::Program);
  });
  return these;
}

class HandleKeeper final : public checkpoint::Keeper {
public:
  std::string_view name() const override { return "handles"; }

  void enter() override {
    const RuntimeLock lock;
    wasRunning = stage == Stage::Running;
    if (!wasRunning)
      return;
    // It is made on first use, which may be in the loop.
    fileDefaults();
    noteErrorHandlers();
    bufferOfSetUp = attachedBuffer();
    forEachTable([](auto &table) { table.enter(); });
  }

  void save(Writer &section) override {
    const RuntimeLock lock;
    if (wasRunning != (stage == Stage::Running))
      throw Refusal("the loop has called MPI_Init or MPI_Finalize");
    section.number(wasRunning);
    if (!wasRunning)
      return;
    if (attachedBuffer() != bufferOfSetUp)
      throw Refusal("the loop has changed the buffer of MPI_Buffer_attach");
    forEachTable([&](auto &table) { table.save(section); });
    section.number(nextContext);
    section.number(std::bit_cast<std::uint64_t>(HPCM_Wtime()));
  }

  void check(Reader &section) override {
    const RuntimeLock lock;
    if (wasRunning != (section.number() != 0))
      throw Refusal("only one of its set-up and the saved run's has called MPI_Init");
    if (wasRunning)
      forEachTable([&](auto &table) { table.read(section, false); });
  }

  void restore(Reader &section) override {
    const RuntimeLock lock;
    if (section.number() == 0)
      return;
    const CallScope scope("the restart");
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the table is about to change.
    const std::vector<Ref<File>> filesOfSetUp = files.all();
    forEachTable([&](auto &table) { table.read(section, true); });
    nextContext = section.numberBelow(std::uint64_t{1} << 32) | resumedContexts;
    clockShift += std::bit_cast<double>(section.number()) - HPCM_Wtime();
    for (const Ref<File> &file : filesOnlyIn(filesOfSetUp, files.all()))
      file->abandon();
    for (const Ref<File> &file : filesOnlyIn(files.all(), filesOfSetUp))
      file->exposeSharedPointer(*file->comm);
  }

private:
  template <class Visit>
  void forEachTable(Visit visit) {
    std::apply([&](auto &...table) { (visit(table), ...); }, tables);
  }

  /// In the order of the format.
  std::tuple<Table<ErrorHandler>, Table<AttributeKey>, Table<Info>, Table<Op>, Table<Datatype>,
             Table<Group>, Table<Communicator>, Table<Request>, Table<Window>, Table<File>>
      tables{{errorHandlers, "an error handler"},
             {attributeKeys, "an attribute key"},
             {infos, "an info object"},
             {ops, "a reduction operation"},
             {datatypes, "a datatype"},
             {groups, "a group"},
             {communicators, "a communicator"},
             {requests, "a persistent request"},
             {windows, "a window"},
             {files, "a file"}};
  bool wasRunning = false;
  std::optional<AttachedBuffer> bufferOfSetUp;
};

[[gnu::constructor]] void offerHandles() { handleState = new HandleKeeper; }

} // namespace
} // namespace hpcm::comm::saved
