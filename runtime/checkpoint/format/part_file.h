// A rank's part of a checkpoint, as a file. docs/checkpoint-format.md has the layout.
#pragma once

#include "checkpoint/format/disk_file.h"
#include "checkpoint/part.h"

#include <functional>
#include <memory>
#include <vector>

namespace hpcm::checkpoint {

/// What ties a part to its manifest.
struct PartSummary {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

struct SectionPlace {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

class PartWriter final : public Writer {
public:
  /// Makes a new file. `isWanted` is asked now and then, and the writer gives up if it says no.
  explicit PartWriter(std::string path, std::function<bool()> isWanted = {});
  PartWriter(const PartWriter &) = delete;
  ~PartWriter();

  /// Ends the section before it.
  void startSection(std::string_view name);
  void bytes(const void *data, std::size_t size) override;
  /// The file is durable on return.
  PartSummary finish();

private:
  struct Checksum;

  void endSection();
  void flush();
  void write(const char *data, std::size_t size);

  const std::string path;
  const std::function<bool()> isWanted;
  const DiskFile file;
  const std::unique_ptr<Checksum> checksum;
  std::vector<char> buffer;
  std::size_t buffered = 0;
  std::uint64_t written = 0;
  std::uint64_t handedToDisk = 0;
  std::vector<SectionPlace> sections;
};

/// Reads a whole part, and throws a Refusal unless it is the one that `summary` describes.
void verifyPart(const std::string &path, const PartSummary &summary);

/// It is safe on any file, but only `verifyPart` finds damage within a section.
class PartReader {
public:
  /// Throws a Refusal.
  explicit PartReader(const std::string &path);

  /// Each reader starts at the section's start, and may outlive this. Null if there is no such.
  std::shared_ptr<Reader> section(std::string_view name) const;

private:
  std::shared_ptr<const DiskFile> file;
  std::vector<SectionPlace> sections;
};

} // namespace hpcm::checkpoint
