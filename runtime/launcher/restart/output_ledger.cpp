#include "launcher/restart/output_ledger.h"

#include "checkpoint/format/encoding.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace hpcm::launcher {
namespace {

using checkpoint::Refusal;
using Position = OutputLedger::Position;

constexpr std::size_t recordSize = 24;

void advance(Position &position, std::string_view text) {
  position.lines += std::ranges::count(text, '\n');
  const std::size_t newline = text.rfind('\n');
  position.bytes =
      newline == std::string_view::npos ? position.bytes + text.size() : text.size() - newline - 1;
}

/// How much of `text`, which starts at `position`, lies before `end`.
std::size_t lengthBefore(Position position, std::string_view text, Position end) {
  std::size_t length = 0;
  for (; position.lines < end.lines; position = {position.lines + 1, 0}) {
    const std::size_t newline = text.find('\n', length);
    if (newline == std::string_view::npos)
      return text.size();
    length = newline + 1;
  }
  if (position >= end)
    return length;
  const std::size_t lineEnd = std::min(text.find('\n', length), text.size());
  return length + std::min<std::uint64_t>(lineEnd - length, end.bytes - position.bytes);
}

void keepEnd(std::string &kept, std::string_view text) {
  constexpr std::size_t most = 512;
  kept += text.substr(text.size() - std::min(text.size(), most + 1));
  if (kept.size() <= most)
    return;
  kept.erase(0, kept.size() - most);
  if (const std::size_t newline = kept.find('\n'); newline < kept.size() - 1)
    kept.erase(0, newline + 1);
}

/// After a crash of the machine a record may be ahead of the output, unless that was synced first.
/// Otherwise the record holds only for the boot that wrote it.
std::string encode(Position position, std::string_view boot) {
  checkpoint::StringWriter record;
  record.fixed(position.lines);
  record.fixed(position.bytes);
  record.fixed(checkpoint::checksumOf(std::string(record.written).append(boot)));
  return record.written;
}

} // namespace

void OutputLedger::keepIn(const std::string &path, bool isContinued) {
  if (file)
    return;
  thisBoot = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> thisBoot;
  file.emplace(path, O_WRONLY | O_CREAT | O_NOFOLLOW | (isContinued ? 0 : O_TRUNC));
  load(checkpoint::readWhole(path));
  // This also takes the file's room while the disk has some.
  for (int rank = 0; rank < std::ssize(members); ++rank)
    record(rank, members[rank].passed, thisBoot);
}

void OutputLedger::load(const std::string &records) {
  for (std::size_t rank = 0; rank < std::min(members.size(), records.size() / recordSize); ++rank) {
    const std::string record = records.substr(rank * recordSize, recordSize);
    checkpoint::StringReader reader(record);
    const Position position{reader.fixed(), reader.fixed()};
    if (record == encode(position, thisBoot) || record == encode(position, ""))
      trust(static_cast<int>(rank), position);
  }
}

void OutputLedger::record(int rank, Position position, std::string_view boot) const {
  try {
    if (file)
      file->write(rank * recordSize, encode(position, boot).data(), recordSize);
  } catch (const Refusal &) {
    // The next launcher goes by an older record or by the checkpoint, and repeats some lines.
    return;
  }
}

void OutputLedger::startRun(bool resumes) {
  for (Member &member : members)
    member = {{}, member.passed, member.passed, resumes, ""};
}

void OutputLedger::resumeAt(int rank, Position position) {
  trust(rank, position);
  Member &member = members[rank];
  member.printed = position;
  member.isInSetUp = false;
  member.heldBack.clear();
}

std::string_view OutputLedger::unseen(int rank, std::string_view text) {
  Member &member = members[rank];
  const std::string_view seen =
      member.isInSetUp ? text : text.substr(0, lengthBefore(member.printed, text, member.passed));
  advance(member.printed, seen);
  keepEnd(member.heldBack, seen);
  return text.substr(seen.size());
}

void OutputLedger::passed(int rank, std::string_view text) {
  Member &member = members[rank];
  advance(member.printed, text);
  member.passed = std::max(member.passed, member.printed);
  member.heldBack.clear();
  record(rank, member.passed, thisBoot);
}

void OutputLedger::trust(int rank, Position position) {
  Member &member = members[rank];
  member.trusted = std::max(member.trusted, position);
  member.passed = std::max(member.passed, position);
}

void OutputLedger::trustAll() {
  for (Member &member : members)
    member.trusted = member.passed;
}

void OutputLedger::close() {
  if (!file)
    return;
  fdatasync(STDOUT_FILENO);
  for (int rank = 0; rank < std::ssize(members); ++rank)
    record(rank, members[rank].trusted, "");
  file->sync();
}

} // namespace hpcm::launcher
