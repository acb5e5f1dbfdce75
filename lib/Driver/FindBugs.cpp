#include "FindBugs.h"

#include "Workers.h"
#include "hpcm/Checks/Checks.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace hpcm {
namespace {

// A finding is its id, its number of notes, and a place and message for itself and for each note.
// A zero ends each field.

void put(std::string &bytes, const Place &place, StringRef message) {
  for (const std::string &field :
       {place.file, std::to_string(place.line), std::to_string(place.column), message.str()})
    bytes += field + '\0';
}

std::string take(StringRef &bytes) {
  StringRef field;
  std::tie(field, bytes) = bytes.split('\0');
  return field.str();
}

unsigned takeNumber(StringRef &bytes) { return std::stoul(take(bytes)); }

Note takeNote(StringRef &bytes) {
  return {{take(bytes), takeNumber(bytes), takeNumber(bytes)}, take(bytes)};
}

Expected<std::string> check(ArrayRef<StringRef> units, Session &session) {
  // The worker ends without tearing it down, which would take as long as building it.
  auto &program = *new simulation::Program(*session.module().getContext());
  for (StringRef unit : units)
    if (Error error = program.add(unit))
      return error;
  program.link();
  std::string bytes;
  for (const Diagnostic &finding : findBugs(program)) {
    bytes += finding.id + '\0' + std::to_string(finding.notes.size()) + '\0';
    put(bytes, finding.place, finding.message);
    for (const Note &note : finding.notes)
      put(bytes, note.place, note.message);
  }
  return bytes;
}

} // namespace

Expected<std::string> findBugsIn(ArrayRef<StringRef> units, Session &session) {
  std::optional<Expected<std::string>> result;
  if (Error error = runInWorkers(
          1, 1, [&](size_t) { return check(units, session); },
          [&](size_t, Expected<std::string> found) { result.emplace(std::move(found)); }))
    return error;
  return std::move(*result);
}

void addFindings(Expected<std::string> found, const FileContents &sources,
                 Diagnostics &diagnostics) {
  if (!found)
    return diagnostics.add(
        {{},
         Severity::Warning,
         "check-incomplete",
         "the search for bugs stopped (" + toString(found.takeError()) + "); please report it"});
  // One fault of a wrapper shows in many of its calls, and in each with other numbers.
  std::set<std::pair<Place, std::string>> added;
  for (StringRef bytes = *found; !bytes.empty();) {
    Diagnostic finding{.place = {}, .id = take(bytes), .message = {}, .isFinding = true};
    finding.notes.resize(takeNumber(bytes));
    const Note own = takeNote(bytes);
    std::tie(finding.place, finding.message) = std::tie(own.place, own.message);
    for (Note &note : finding.notes)
      note = takeNote(bytes);
    if (!isSuppressed(finding, sources) && added.emplace(finding.place, finding.id).second)
      diagnostics.add(std::move(finding));
  }
}

} // namespace hpcm
