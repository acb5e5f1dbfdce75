#include "checkpoint/files/history.h"

namespace hpcm::checkpoint::files {
namespace {

/// The values are part of the format.
enum class Tag : std::uint8_t { start, note, ofLoop, epoch, arrival, preparation, rollBack, count };

void writeTag(Writer &out, Tag tag) { out.number(static_cast<std::uint64_t>(tag)); }

std::string plainName(std::string name) {
  if (name.find('/') != std::string::npos)
    throw Refusal("the journal names a file outside its folder");
  return name;
}

void readNote(History &history, Reader &in) {
  History::File &file = history.files[in.text()];
  Note &note = file.notes[in.number()];
  note = {static_cast<Note::Kind>(in.numberBelow(static_cast<int>(Note::Kind::copy) + 1)),
          in.number(), in.number(), in.text(), in.number()};
  if (note.kind == Note::Kind::copy)
    note.text = plainName(note.text);
}

void readWriter(History &history, Reader &in) {
  const std::string path = in.text();
  std::set<std::uint64_t> &writers = history.files[path].writers;
  writers.insert(in.number());
  if (writers.size() > 1)
    history.shared = path;
}

void readArrival(History &history, Reader &in) {
  History::Gathering stale;
  const bool isOfThisRun = in.text() == history.run;
  const Epoch next = in.number();
  History::Gathering &gathering = isOfThisRun ? history.gatherings[next] : stale;
  gathering.ranks.insert(in.number());
  gathering.waits = in.number() != 0;
  for (std::uint64_t left = in.numberBelow(in.left() + 1); left > 0; --left) {
    unsigned &holding = gathering.held[in.text()];
    holding |= in.number();
  }
}

void readPreparation(History &history, Reader &in) {
  const std::string run = in.text(), path = in.text(), scratch = plainName(in.text());
  if (run == history.run)
    history.prepared[path] = scratch;
  if (!history.files.contains(path))
    history.strays.insert(path);
}

void readRollBack(History &history, Reader &in) {
  history.isRolledBack = in.text() == history.run;
  const Epoch epoch = in.number();
  history.epochs.erase(history.epochs.upper_bound(epoch), history.epochs.end());
  history.epochs.insert(epoch);
  for (auto &[path, file] : history.files)
    file.notes.erase(file.notes.upper_bound(epoch), file.notes.end());
}

} // namespace

void Changes::start(std::string_view run, std::string_view command) {
  writeTag(out, Tag::start);
  out.text(run);
  out.text(command);
}

void Changes::note(const std::string &path, Epoch epoch, const Note &note) {
  writeTag(out, Tag::note);
  out.text(path);
  for (const std::uint64_t number :
       {epoch, static_cast<std::uint64_t>(note.kind), note.mode, note.size})
    out.number(number);
  out.text(note.text);
  out.number(note.checksum);
}

void Changes::markAsOfLoop(const std::string &path, int rank) {
  writeTag(out, Tag::ofLoop);
  out.text(path);
  out.number(rank);
}

void Changes::beginEpoch(Epoch epoch) {
  writeTag(out, Tag::epoch);
  out.number(epoch);
}

void Changes::arrive(std::string_view run, Epoch next, int rank, bool waits,
                     const HeldFiles &held) {
  writeTag(out, Tag::arrival);
  out.text(run);
  out.number(next);
  out.number(rank);
  out.number(waits);
  out.number(held.size());
  for (const auto &[path, holding] : held) {
    out.text(path);
    out.number(holding);
  }
}

void Changes::prepare(std::string_view run, const std::string &path, std::string_view scratch) {
  writeTag(out, Tag::preparation);
  out.text(run);
  out.text(path);
  out.text(scratch);
}

void Changes::rollBack(std::string_view run, Epoch epoch) {
  writeTag(out, Tag::rollBack);
  out.text(run);
  out.number(epoch);
}

std::optional<Note> History::File::at(Epoch epoch, const std::string &path) const {
  auto next = notes.lower_bound(epoch);
  if (next == notes.end())
    return std::nullopt;
  const Note &first = next->second;
  if (!first.isPrefix())
    return first;
  // Before anything but an append, the file was copied.
  while (++next != notes.end()) {
    Note later = next->second;
    if ((!later.isPrefix() && later.kind != Note::Kind::copy) || later.size < first.size)
      throw Refusal(path + " was removed or shortened by another program");
    if (later.kind == Note::Kind::copy) {
      later.size = first.size;
      return later;
    }
  }
  return first;
}

void History::apply(std::string_view record) {
  for (StringReader in(record); in.left() > 0;) {
    switch (static_cast<Tag>(in.numberBelow(static_cast<std::uint64_t>(Tag::count)))) {
    case Tag::start:
      firstRun = in.text();
      command = in.text();
      break;
    case Tag::note:
      readNote(*this, in);
      break;
    case Tag::ofLoop:
      readWriter(*this, in);
      break;
    case Tag::epoch:
      epochs.insert(in.number());
      break;
    case Tag::arrival:
      readArrival(*this, in);
      break;
    case Tag::preparation:
      readPreparation(*this, in);
      break;
    default:
      readRollBack(*this, in);
    }
  }
}

} // namespace hpcm::checkpoint::files
