// Taking a note of a file, and making a file what a note says. Each throws a Refusal that names it.
#pragma once

#include "checkpoint/files/history.h"

namespace hpcm::checkpoint::files {

/// Absent, a folder, a link or a prefix. Nothing for a device, a pipe or a socket.
std::optional<Note> describe(const std::string &path);

/// Turns a prefix into a durable copy in the journal's folder.
Note copyAside(const std::string &path, Note prefix);
void removeCopiesExcept(const std::set<std::string> &needed);

/// Whether `putBack` has the bytes that it needs.
void checkSource(const std::string &path, const Note &note);
/// What a file was when the job started. One that its owner has since removed or shortened is left
/// as it is, since a fresh job would take it so too.
std::optional<Note> atStart(const std::string &path, const History::File &file);
/// Replaces a regular file by a new one with the bytes that the note needs of it. One with several
/// names stays.
void renew(const std::string &path, const Note &note);
/// Removes what is at `path`, if it is not of the note's kind. A folder stays unless it is empty.
void clearFor(const std::string &path, const Note &note);
/// After `clearFor`: makes `target` what `path` was.
void putBack(const std::string &path, const Note &note, const std::string &target);

/// Makes these files, and their names or the lack of them, outlast a loss of power.
void makeDurable(const std::set<std::string> &paths);

} // namespace hpcm::checkpoint::files
