// The section "files".
#include "checkpoint/files.h"

#include "checkpoint/files/carried.h"
#include "checkpoint/files/descriptors.h"
#include "checkpoint/files/journal.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/files/streams.h"
#include "checkpoint/folder.h"
#include "checkpoint/progress.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace hpcm::checkpoint {
namespace {

using namespace files;

std::string workingFolder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

/// Before the program can leave it.
const std::string &firstFolder = *new std::string(workingFolder());

/// No call announces a write through one, and no descriptor need be left.
void refuseSharedMappings() {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    const std::size_t name = line.find('/');
    if (name != std::string::npos && line.compare(line.find(' ') + 1, 4, "rw-s") == 0 &&
        Journal::instance().hasChanged(line.substr(name)))
      throw Refusal(line.substr(name) + " is mapped into memory for writing");
  }
}

OpenState settledState(bool mustRestore) {
  StandardStreams::settle(std::ranges::count(OpenFiles::instance().descriptors(), STDIN_FILENO) !=
                          0);
  return OpenState::now(mustRestore);
}

/// The values are part of the format.
constexpr unsigned written = 1, carried = 2;

struct Saved {
  explicit Saved(Reader &section)
      : epoch(section.number()), flags(section.number()), hadWritten(flags & written),
        folder(section.text()), setUp(OpenState::read(section)), state(OpenState::read(section)),
        files(flags & carried ? CarriedFiles::read(section) : CarriedFiles()) {
    if ((flags & carried) || isCarried())
      for (OpenState *each : {&setUp, &state})
        relocate(*each, folder, isCarried() ? privateFolder() : firstFolder);
  }

  Epoch epoch;
  std::uint64_t flags;
  bool hadWritten;
  std::string folder;
  OpenState setUp, state;
  CarriedFiles files;
};

/// A set-up that the journal cannot tell of the loop's files would write over them.
void checkJournalKnowsFiles(const Saved &saved) {
  if (saved.hadWritten && isCarried() && !(saved.flags & carried))
    throw Refusal("it has written files in " + saved.folder + ", which this host does not share");
  if (saved.hadWritten && !isCarried() && (saved.flags & carried))
    throw Refusal("it carries the files of hosts that shared no folder, so it resumes only with "
                  "--on and an engine");
  if (isCarried())
    return;
  if (saved.folder != firstFolder && Journal::instance().hasChanged(saved.folder))
    throw Refusal("it has written files in " + saved.folder + ", and now runs in " + firstFolder);
  if (saved.hadWritten)
    Journal::instance().requireEpoch(saved.epoch);
}

class FileKeeper final : public Keeper {
public:
  std::string_view name() const override { return "files"; }

  void enter() override {
    const OwnCalls own;
    OpenFiles::instance().endSetUp();
    standard.enter();
    setUp = settledState(false);
    for (Descriptor &each : setUp.descriptors)
      each.path = Journal::instance().originalOf(each.path);
    Journal::instance().endSetUp(setUp.held());
  }

  void save(Writer &section) override {
    const OwnCalls own;
    const OpenState state = settledState(true);
    for (const Stream &stream : state.streams)
      if (stream.placeInSetUp && !stream.descriptor)
        if (const auto before = setUp.streams.at(*stream.placeInSetUp).descriptor)
          throw Refusal("the loop has turned a stream away from " +
                        setUp.descriptors[*before].path);
    StringWriter formats;
    standard.save(formats);
    refuseSharedMappings();
    const CarriedFiles files = isCarried() ? CarriedFiles::now() : CarriedFiles();
    const bool hasWritten = isCarried()
                                ? !files.isEmpty()
                                : Journal::instance().arrive(currentIteration(), state.held());
    section.number(currentIteration());
    section.number((hasWritten ? written : 0) | (isCarried() ? carried : 0));
    section.text(isCarried() ? privateFolder() : firstFolder);
    setUp.write(section);
    state.write(section);
    if (isCarried()) {
      files.write(section);
      files.writeContents(section);
    }
    section.bytes(formats.written.data(), formats.written.size());
  }

  void check(Reader &section) override {
    const OwnCalls own;
    const Saved saved(section);
    if (isCarried())
      saved.files.claim();
    else
      Journal::instance().check(saved.epoch);
    if (saved.setUp.streams.size() != setUp.streams.size() ||
        saved.setUp.plainNumbers() != setUp.plainNumbers())
      throw Refusal("its set-up has left " + namesIn(setUp) + " open, and in the saved run " +
                    namesIn(saved.setUp));
    saved.state.check();
  }

  void restore(Reader &section) override {
    const OwnCalls own;
    const Saved saved(section);
    Journal &journal = Journal::instance();
    if (isCarried())
      saved.files.restoreContents(section);
    else
      journal.rollBack(saved.epoch, saved.hadWritten);
    saved.state.reopen();
    // A file whose name holds the time, say: the loop goes on with that of the first run.
    const HeldFiles before = saved.setUp.held();
    for (const auto &[path, holding] : setUp.held())
      if (holding != reads && !before.contains(path))
        journal.discard(path);
    setUp = saved.setUp;
    journal.endSetUp(saved.state.held());
    StandardStreams::restore(section);
  }

private:
  static std::string namesIn(const OpenState &state) {
    std::string names;
    for (const Descriptor &each : state.descriptors)
      names += (names.empty() ? "" : ", ") + each.path + " (" + std::to_string(each.number) + ")";
    return names.empty() ? "no file" : names;
  }

  OpenState setUp;
  StandardStreams standard;
};

} // namespace

void startKeepingFiles() {
  const OwnCalls own;
  Journal::instance().renewIfRemoved();
  std::optional<Saved> saved;
  try {
    if (const std::shared_ptr<Reader> section = resumedSection(rankInJob(), fileKeeper().name()))
      saved.emplace(*section);
  } catch (const Refusal &) {
    // The keeper's check reports it.
    return;
  }
  try {
    if (saved)
      checkJournalKnowsFiles(*saved);
  } catch (const Refusal &reason) {
    refuseRestart(reason.what());
  }
}

Keeper &fileKeeper() {
  const OwnCalls own;
  static FileKeeper &keeper = *new FileKeeper;
  return keeper;
}

std::optional<std::uint64_t> numberOfFile(const void *pointer) {
  const OwnCalls own;
  return OpenFiles::instance().numberOf(pointer);
}

void *fileWithNumber(std::uint64_t number) {
  const OwnCalls own;
  std::FILE *file = OpenFiles::instance().streamWith(number);
  if (!file)
    throw Refusal("the checkpoint refers to a file that it does not hold");
  return file;
}

} // namespace hpcm::checkpoint
