// What the loop has done to one table of handles.
#ifndef HPCM_COMM_SAVED_TABLE_H
#define HPCM_COMM_SAVED_TABLE_H

#include "checkpoint/format/encoding.h"
#include "comm/saved/objects.h"

namespace hpcm::comm::saved {

// Each gives the state that holds the program's pointers, and so must stay as the set-up left it.
template <class T>
std::string pointersIn(const T &object) {
  if constexpr (requires { object.attributes; })
    return object.attributes.fingerprint();
  return "";
}
inline std::string pointersIn(const Window &window) {
  std::string text = pointersIn(*window.comm);
  for (const auto &[base, size] : window.server.attachments())
    text += " " + std::to_string(base) + " " + std::to_string(size);
  return text;
}
inline std::string pointersIn(const ErrorHandler &handler) {
  return handler.function ? std::to_string(handler.handlesHeld) : "";
}

template <class T>
class Table {
public:
  /// `noun` comes with its article.
  Table(HandleTable<T> &table, const char *noun) : table(table), noun(noun) {}

  void enter() {
    setUp.clear();
    for (const Ref<T> &object : table.all())
      setUp.push_back(object ? Entry{anchorOf(*object), pointersIn(*object), stateOf(*object)}
                             : Entry());
  }

  void save(checkpoint::Writer &section) {
    Archive archive(section);
    archive.pass(inUseAfterSetUp());
    archive.pass(table.vacancies());
    std::vector<Ref<T>> slots = table.all();
    std::size_t index = 0;
    archive.list(slots, [&](Ref<T> &object) {
      const Fate fate = fateOf(object, index < setUp.size() ? setUp[index] : Entry());
      ++index;
      archive.pass(static_cast<int>(fate));
      if (fate == Fate::made)
        passNew(archive, object);
      if (fate == Fate::made || fate == Fate::altered)
        archive.pass(stateOf(*object));
    });
  }

  /// Reads the table, and puts it in the set-up's place if `restores`.
  void read(checkpoint::Reader &section, bool restores) {
    Archive archive(section);
    if (archive.pass(std::vector<unsigned>()) != inUseAfterSetUp())
      throw Refusal(std::string("its set-up has made ") + noun +
                    " that differs from the saved run's");
    std::vector<unsigned> vacant = archive.pass(std::vector<unsigned>());
    std::vector<Ref<T>> slots;
    std::size_t index = 0;
    archive.list(slots, [&](Ref<T> &object) {
      const auto fate = static_cast<Fate>(archive.pass(0));
      if (fate == Fate::made)
        passNew(archive, object);
      else if (fate != Fate::vacant && index < table.all().size())
        object = table.all()[index];
      ++index;
      Archive::require(fate == Fate::vacant || object);
      if (fate == Fate::made || fate == Fate::altered)
        if (const std::string state = archive.pass(std::string()); restores)
          setState(*object, state);
    });
    for (const unsigned each : vacant)
      Archive::require(each < slots.size() && !slots[each]);
    if (restores)
      table.replace(std::move(slots), std::move(vacant));
  }

private:
  /// The values are part of the format.
  enum class Fate { vacant, kept, altered, made };

  /// It keeps an object's address from being used again. A window or a file must be free to go, so
  /// its communicator stands in for it.
  static constexpr bool hasStandIn = std::is_same_v<T, Window> || std::is_same_v<T, File>;
  using Anchor = Ref<const std::conditional_t<hasStandIn, Communicator, T>>;
  static Anchor anchorOf(const T &object) {
    if constexpr (hasStandIn)
      return object.comm;
    else
      return &object;
  }

  struct Entry {
    Anchor anchor;
    std::string pointers, state;
  };

  static std::string stateOf(T &object) {
    checkpoint::StringWriter text;
    if constexpr (requires(Archive archive) { passState(archive, object); }) {
      Archive archive(text);
      passState(archive, object);
    }
    return text.written;
  }
  static void setState(T &object, const std::string &state) {
    if constexpr (requires(Archive archive) { passState(archive, object); }) {
      checkpoint::StringReader text(state);
      Archive archive(text);
      passState(archive, object);
    }
  }

  void passNew(Archive &archive, Ref<T> &object) const {
    if constexpr (requires { passObject(archive, object); })
      passObject(archive, object);
    else
      refuse("made", object.get());
  }

  Fate fateOf(const Ref<T> &object, const Entry &before) const {
    const bool isKept = object && before.anchor == anchorOf(*object);
    // Only all of its ranks together can free a window, and a handler is shared by handle.
    if (before.anchor && !isKept && (std::is_same_v<T, Window> || std::is_same_v<T, ErrorHandler>))
      refuse("freed", nullptr);
    if (!object)
      return Fate::vacant;
    if (!isKept && !requires(Archive archive, Ref<T> made) { passObject(archive, made); })
      refuse("made", object.get());
    if (pointersIn(*object) != (isKept ? before.pointers : ""))
      refuse(std::is_same_v<T, ErrorHandler> ? "taken a handle of" : "attached something to",
             nullptr);
    return !isKept ? Fate::made : stateOf(*object) == before.state ? Fate::kept : Fate::altered;
  }

  [[noreturn]] void refuse(const char *deed, const T *object) const {
    std::string place;
    if constexpr (requires { object->site; })
      if (object && object->site)
        place = std::string(" at ") + object->site;
    throw Refusal(std::string("the loop has ") + deed + " " + noun + place +
                  "; do that outside the loop, or undo it in the same iteration");
  }

  std::vector<unsigned> inUseAfterSetUp() const {
    std::vector<unsigned> indices;
    for (unsigned index = 0; index < setUp.size(); ++index)
      if (setUp[index].anchor)
        indices.push_back(index);
    return indices;
  }

  HandleTable<T> &table;
  const char *noun;
  std::vector<Entry> setUp;
};

} // namespace hpcm::comm::saved

#endif
