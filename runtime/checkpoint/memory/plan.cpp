#include "checkpoint/memory/plan.h"

#include "checkpoint/part.h"

#include <array>
#include <set>
#include <sstream>

namespace hpcm::checkpoint::memory {
namespace {

using Kind = Type::Kind;

[[noreturn]] void refuseText() {
  throw Refusal("the program's checkpoint plan is not one that this runtime knows; migrate again");
}

template <class Value>
Value take(std::istream &line) {
  Value value{};
  if (!(line >> value))
    refuseText();
  return value;
}

unsigned traitsOf(std::string_view word) {
  constexpr std::string_view letters = "fuvaiswcgdrot";
  unsigned traits = 0;
  for (const char letter : word == "-" ? "" : word) {
    if (letters.find(letter) == std::string_view::npos)
      refuseText();
    traits |= 1U << letters.find(letter);
  }
  return traits;
}

Kind kindOf(std::string_view word) {
  constexpr std::array<std::string_view, 12> names = {"number",  "real", "pointer", "vector",
                                                      "record",  "node", "overlay", "stream",
                                                      "ignored", "file", "handle",  "unknown"};
  const auto *found = std::ranges::find(names, word);
  if (found == names.end())
    refuseText();
  return static_cast<Kind>(found - names.begin());
}

void settle(Type &type, std::set<const Type *> &settled) {
  if (!settled.insert(&type).second)
    return;
  type.isPlain = type.isDense = type.kind == Kind::number || type.kind == Kind::real ||
                                type.kind == Kind::record || type.kind == Kind::node;
  std::size_t filled = 0;
  for (const Part &part : type.parts) {
    settle(const_cast<Type &>(*part.type), settled);
    if (part.end() > type.size)
      refuseText();
    type.isPlain &= part.type->isPlain && !(part.traits & (varies | address | ignored));
    type.isDense &= type.isPlain && part.type->isDense && !(part.traits & unread);
    filled += part.end() - part.offset;
  }
  type.isDense &= filled == type.size || type.kind == Kind::number || type.kind == Kind::real;
}

} // namespace

Plan::Plan(const char *const *lines) {
  std::istringstream head(*lines);
  if (take<std::string>(head) != "plan" || take<int>(head) != 1)
    refuseText();
  fingerprint = take<std::string>(head);
  types.resize(take<std::size_t>(head));
  const auto takeType = [&](std::istream &line) {
    const auto index = take<std::size_t>(line);
    if (index >= types.size())
      refuseText();
    return &types[index];
  };
  Type *type = nullptr;
  while (*++lines) {
    std::istringstream line(*lines);
    const auto word = take<std::string>(line);
    if (word == "type") {
      type = takeType(line);
      type->kind = kindOf(take<std::string>(line));
      type->size = take<std::size_t>(line);
      if (type->kind == Kind::pointer || type->kind == Kind::vector)
        type->target = takeType(line);
      else if (line >> type->runtimeName)
        polymorphic[type->runtimeName] = type;
    } else if (word == "part" && type) {
      type->parts.push_back({take<std::size_t>(line), take<std::size_t>(line), takeType(line),
                             traitsOf(take<std::string>(line))});
    } else if (word == "cast" && type) {
      type->casts.push_back(takeType(line));
    } else if (word == "root" && take<std::size_t>(line) == variables.size()) {
      variables.push_back({takeType(line), traitsOf(take<std::string>(line)), ""});
      std::getline(line >> std::ws, variables.back().name);
    } else if (word == "call" && take<std::size_t>(line) == sites.size()) {
      sites.push_back({take<int>(line), {}});
      for (int callee = 0; line >> callee;)
        sites.back().callees.push_back(callee);
    } else if (word == "rounds") {
      roundsAddresses = true;
    } else {
      refuseText();
    }
  }
  std::set<const Type *> settled;
  for (Type &each : types)
    settle(each, settled);
}

} // namespace hpcm::checkpoint::memory
