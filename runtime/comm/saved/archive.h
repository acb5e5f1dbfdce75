// Writes or reads the fields of MPI's objects, so that one list of them serves both ways.
#ifndef HPCM_COMM_SAVED_ARCHIVE_H
#define HPCM_COMM_SAVED_ARCHIVE_H

#include "checkpoint/part.h"

#include <concepts>
#include <vector>

namespace hpcm::comm::saved {

using checkpoint::Refusal;

class Archive {
public:
  explicit Archive(checkpoint::Writer &writer) : writer(&writer) {}
  explicit Archive(checkpoint::Reader &reader) : reader(&reader) {}

  bool isReading() const { return reader != nullptr; }

  template <class... Fields>
  void operator()(Fields &...fields) {
    (field(fields), ...);
  }
  /// Writes a value, or returns the one that was written.
  template <class Field>
  Field pass(Field value) {
    field(value);
    return value;
  }
  template <class Item, class Visit>
  void list(std::vector<Item> &items, Visit visit) {
    if (writer)
      writer->number(items.size());
    else
      items.resize(reader->numberBelow(reader->left() + 1));
    for (Item &item : items)
      visit(item);
  }
  static void require(bool isSound) {
    if (!isSound)
      throw Refusal("the checkpoint holds a malformed MPI object");
  }

private:
  /// The sign is in the lowest bit.
  template <std::integral Number>
  void field(Number &number) {
    if (writer) {
      const auto value = static_cast<std::int64_t>(number);
      writer->number(static_cast<std::uint64_t>(value) << 1 ^ (value < 0 ? ~0ULL : 0));
    } else {
      const std::uint64_t bits = reader->number();
      number = static_cast<Number>(bits >> 1 ^ (bits & 1 ? ~0ULL : 0));
    }
  }
  void field(std::string &text) {
    if (writer)
      writer->text(text);
    else
      text = reader->text();
  }
  template <class Item>
  void field(std::vector<Item> &items) {
    list(items, [&](Item &item) { field(item); });
  }

  checkpoint::Writer *writer = nullptr;
  checkpoint::Reader *reader = nullptr;
};

} // namespace hpcm::comm::saved

#endif
