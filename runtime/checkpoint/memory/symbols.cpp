#include "checkpoint/memory/symbols.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace hpcm::checkpoint::memory {
namespace {

struct Segment {
  const char *start;
  std::size_t size;
  unsigned permissions;
  /// Empty for the program.
  std::string path;
  std::uintptr_t bias;
};

std::vector<Segment> findSegments() {
  std::vector<Segment> found;
  dl_iterate_phdr(
      [](dl_phdr_info *object, std::size_t, void *list) {
        for (const auto &header : std::span(object->dlpi_phdr, object->dlpi_phnum))
          if (header.p_type == PT_LOAD)
            static_cast<std::vector<Segment> *>(list)->emplace_back(
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                reinterpret_cast<const char *>(object->dlpi_addr + header.p_vaddr), header.p_memsz,
                header.p_flags, object->dlpi_name, object->dlpi_addr);
        return 0;
      },
      &found);
  return found;
}

/// Those that were loaded with the program.
const std::vector<Segment> &segments() {
  static const auto &all = *new std::vector(findSegments());
  return all;
}

const Segment *segmentAt(const void *pointer) {
  const auto found = std::ranges::find_if(segments(), [&](const Segment &each) {
    return std::uintptr_t(pointer) - std::uintptr_t(each.start) < each.size;
  });
  return found == segments().end() ? nullptr : &*found;
}

template <class Item>
std::vector<Item> readItems(std::ifstream &file, std::size_t offset, std::size_t bytes) {
  std::vector<Item> items(bytes / sizeof(Item));
  file.seekg(std::streamoff(offset));
  file.read(reinterpret_cast<char *>(items.data()), std::streamsize(items.size() * sizeof(Item)));
  return file ? items : std::vector<Item>();
}

/// The dynamic loader knows only the symbols that are exported, so this reads the files.
class SymbolTable {
public:
  using Name = std::pair<std::string, std::string>;

  SymbolTable() {
    const std::string *last = nullptr;
    for (const Segment &segment : segments())
      if (const std::string *before = std::exchange(last, &segment.path);
          (!before || *before != segment.path) &&
          segment.path.find("/libhpcm_") == std::string::npos)
        read(segment.path.empty() ? "/proc/self/exe" : segment.path, segment.bias);
  }

  /// Zero for a name that several have.
  std::map<Name, std::uintptr_t> byName;
  std::map<std::uintptr_t, std::pair<const Name *, std::size_t>> byAddress;

private:
  void read(const std::string &path, std::uintptr_t bias) {
    std::ifstream file(path, std::ios::binary);
    const auto head = readItems<ElfW(Ehdr)>(file, 0, sizeof(ElfW(Ehdr)));
    if (head.empty())
      return;
    const auto sections =
        readItems<ElfW(Shdr)>(file, head[0].e_shoff, head[0].e_shnum * sizeof(ElfW(Shdr)));
    const auto table = std::ranges::find(sections, ElfW(Word){SHT_SYMTAB}, &ElfW(Shdr)::sh_type);
    if (table == sections.end() || table->sh_link >= sections.size())
      return;
    auto names =
        readItems<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
    names.push_back('\0');
    std::string source;
    for (const auto &symbol : readItems<ElfW(Sym)>(file, table->sh_offset, table->sh_size)) {
      const std::string name = &names[std::min<std::size_t>(symbol.st_name, names.size() - 1)];
      const unsigned kind = ELF64_ST_TYPE(symbol.st_info);
      if (kind == STT_FILE)
        source = name.substr(0, name.find('.'));
      if ((kind != STT_OBJECT && kind != STT_FUNC) || symbol.st_shndx == SHN_UNDEF)
        continue;
      const bool isLocal = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
      const std::uintptr_t start = bias + symbol.st_value;
      const auto [known, isNew] = byName.try_emplace({isLocal ? source : "", name}, start);
      if (isNew || isLocal)
        byAddress.try_emplace(start, &known->first, symbol.st_size);
      if (!isNew && isLocal && known->second != start)
        known->second = 0;
    }
  }
};

const SymbolTable &symbolTable() {
  static const auto &table = *new SymbolTable;
  return table;
}

} // namespace

std::optional<Symbol> symbolAt(const void *pointer) {
  const Segment *segment = segmentAt(pointer);
  if (!segment)
    return std::nullopt;
  const auto place = std::uintptr_t(pointer);
  const SymbolTable &table = symbolTable();
  if (auto found = table.byAddress.upper_bound(place); found != table.byAddress.begin()) {
    const auto [name, size] = (--found)->second;
    if (place - found->first < size && table.byName.at(*name) == found->first)
      return Symbol{name->first, name->second, place - found->first};
  }
  if (Dl_info exported = {}; dladdr(pointer, &exported) && exported.dli_sname &&
                             dlsym(RTLD_DEFAULT, exported.dli_sname) == exported.dli_saddr)
    return Symbol{"", exported.dli_sname, place - std::uintptr_t(exported.dli_saddr)};
  return std::nullopt;
}

void *addressOf(const Symbol &symbol) {
  const auto found = symbolTable().byName.find({symbol.file, symbol.name});
  const std::uintptr_t start = found != symbolTable().byName.end() ? found->second
                               : symbol.file.empty()
                                   ? std::uintptr_t(dlsym(RTLD_DEFAULT, symbol.name.c_str()))
                                   : 0;
  return start ? reinterpret_cast<void *>(start + symbol.offset) : nullptr; // NOLINT(*-int-to-ptr)
}

bool isInModule(const void *pointer, std::size_t size) {
  const Segment *segment = segmentAt(pointer);
  return segment && (segment->permissions & PF_R) &&
         size <= std::size_t(segment->start + segment->size - static_cast<const char *>(pointer));
}

bool isInProgramOrCode(const void *pointer) {
  const Segment *segment = segmentAt(pointer);
  return segment && (segment->path.empty() || (segment->permissions & PF_X));
}

std::optional<std::string_view> constantTextAt(const void *pointer) {
  const Segment *segment = segmentAt(pointer);
  if (!segment || (segment->permissions & PF_W) || !(segment->permissions & PF_R))
    return std::nullopt;
  const std::string_view rest(static_cast<const char *>(pointer), segment->start + segment->size);
  return rest.substr(0, rest.find('\0'));
}

const char *constantFor(const std::string &text) {
  for (const Segment &segment : segments())
    if (segment.path.empty() && segment.permissions == PF_R)
      if (const void *found = memmem(segment.start, segment.size, text.c_str(), text.size() + 1))
        return static_cast<const char *>(found);
  return (new std::string(text))->c_str();
}

} // namespace hpcm::checkpoint::memory
