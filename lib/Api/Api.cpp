#include "hpcm/Api/Api.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace hpcm::api {
namespace {

struct Table {
  std::vector<Name> names;
  std::vector<Header> headers;
  std::vector<StringRef> prefixes;
  StringMap<const Name *> byLegacy, byReplacement, byOp;
  bool inMessaging = false;

  Table() {
    readRows();
    for (const Name &name : names) {
      byLegacy[name.legacy] = &name;
      if (!name.replacement.empty())
        byReplacement.try_emplace(name.replacement, &name);
      if (!name.op.empty())
        byOp[name.op] = &name;
    }
  }

  // Thousands of plain calls, which the optimizer would take minutes over.
  [[clang::optnone]] void readRows() {
#define FAMILY(name) inMessaging = StringRef(name) == "mpi";
#define PREFIX(legacy, replacement) prefixes.emplace_back(legacy);
#define HEADER(legacy, replacement) headers.push_back({legacy, replacement, "", inMessaging});
#define UNSUPPORTED_HEADER(legacy, advice) headers.push_back({legacy, "", advice, inMessaging});
#define CONSTANT(legacy, replacement, value) addConstant(legacy, replacement, value);
#define OTHER(legacy, replacement) add(Kind::Other, legacy, replacement);
#define UNSUPPORTED(legacy, advice) addUnsupported(legacy, advice, false);
#define REMOVED(legacy, advice) addUnsupported(legacy, advice, true);
#define INTRINSIC(legacy, op, group) addIntrinsic(legacy, op, IntrinsicClass::group);
#define FUNCTION(legacy, replacement, op, overloaded, collective, persistent, deferrable, ...)     \
  addFunction(legacy, replacement, op, overloaded, collective, persistent, deferrable,             \
              {__VA_ARGS__});
#include "hpcm/Api/Table.inc"
  }

  void append(Name name) {
    name.isMessaging = inMessaging;
    names.push_back(std::move(name));
  }
  void add(Kind kind, const char *legacy, const char *replacement) {
    append({kind, legacy, replacement});
  }
  void addUnsupported(const char *legacy, const char *advice, bool isRemoved) {
    append({.kind = Kind::Unsupported, .legacy = legacy, .advice = advice, .isRemoved = isRemoved});
  }
  void addIntrinsic(const char *legacy, const char *op, IntrinsicClass intrinsicClass) {
    append({Kind::Intrinsic, legacy, legacy, op, {}, true, intrinsicClass});
  }
  void addConstant(const char *legacy, const char *replacement, StringRef text) {
    add(Kind::Constant, legacy, replacement);
    if (int64_t value = 0; to_integer(text.substr(text.rfind(')') + 1), value))
      names.back().value = value;
  }
  void addFunction(const char *legacy, const char *replacement, const char *op, bool overloaded,
                   bool collective, bool persistent, bool deferrable,
                   std::initializer_list<Role> roles) {
    append({Kind::Function, legacy, replacement, op, roles, overloaded});
    names.back().isCollective = collective;
    names.back().isPersistent = persistent;
    names.back().isDeferrable = deferrable;
  }
};

const Table &table() {
  static const Table instance;
  return instance;
}

} // namespace

ArrayRef<Name> allNames() { return table().names; }
const Name *findLegacy(StringRef name) { return table().byLegacy.lookup(name); }
const Name *findReplacement(StringRef name) { return table().byReplacement.lookup(name); }
const Name *findOp(StringRef op) { return table().byOp.lookup(op); }

const Header *findHeader(StringRef included) {
  const Header *folder = nullptr;
  for (const Header &header : table().headers) {
    if (header.legacy == included)
      return &header;
    if (header.legacy.ends_with("/") && included.starts_with(header.legacy))
      folder = &header;
  }
  return folder;
}

bool hasLegacyPrefix(StringRef name) {
  return any_of(table().prefixes, [&](StringRef prefix) {
    // `cudaFoo` looks like CUDA's; `cuda_error` and `cudafy` do not.
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           (prefix.ends_with("_") || isUpper(name[prefix.size()]));
  });
}

bool isDriverName(StringRef name) {
  static const Regex driver(
      "^(cu(Init$|Array|Ctx|Device|Driver|Event|Func|Get|Graph|Ipc|Launch|Library|Link|Mem|Module|"
      "Occupancy|Pointer|Stream|Surf|Tex)|CU(_[A-Z]|array|context|dev|event|func|graph|ipc|jit|"
      "link|mem|module|pointer|stream|tex|uuid)|CUDA_(ERROR_|ARRAY|MEMCPY))");
  return driver.match(name);
}

std::string renameFragment(StringRef fragment, const Name &name) {
  StringRef from = name.legacy, to = name.replacement;
  while (!from.empty() && !to.empty() && from.back() == to.back()) {
    from = from.drop_back();
    to = to.drop_back();
  }
  return fragment.consume_front(from) ? (to + fragment).str() : "";
}

std::string describeUnsupported(StringRef name, StringRef advice, bool isMessaging) {
  return ("'" + name + "' is not supported, and is left as it is: " + advice +
          (isMessaging ? "; or build with HPCM_COMM=mpi" : ""))
      .str();
}

} // namespace hpcm::api
