#ifndef HPCM_API_API_H
#define HPCM_API_API_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

/// The table in api/, whose README explains roles and classes.
namespace hpcm::api {

enum class Role {
  Read,
  Write,
  Update,
  Count,
  Counts,
  Displacements,
  Bytes,
  Datatype,
  Op,
  Comm,
  Group,
  Stream,
  Event,
  Source,
  Destination,
  Root,
  Tag,
  NewRequest,
  Request,
  Requests,
  Status,
  Allocation,
  Release,
  In,
  Out,
  Inout,
};

enum class Kind { Function, Intrinsic, Constant, Other, Unsupported };
enum class IntrinsicClass { None, Barrier, Warp, Atomic, Fence, Pure };

struct Name {
  Kind kind;
  llvm::StringRef legacy;
  /// Empty for an unsupported name.
  llvm::StringRef replacement = {};
  /// For a function or intrinsic: its op, without the dialect's prefix.
  llvm::StringRef op = {};
  std::vector<Role> roles = {};
  /// Calls may have other parameters than `roles` describes.
  bool overloaded = false;
  IntrinsicClass intrinsicClass = IntrinsicClass::None;
  llvm::StringRef advice = {};
  /// It is MPI's, so the system's MPI has it even if the runtime does not.
  bool isMessaging = false;
  /// It is unsupported, and today's CUDA toolkit lacks it too.
  bool isRemoved = false;
  /// Every rank of its communicator must call it.
  bool isCollective = false;
  /// Its request waits for `MPI_Start`.
  bool isPersistent = false;
  /// The runtime has a form of it that need not wait.
  bool isDeferrable = false;
  /// Of a constant that is a number in the runtime, or a number cast to a pointer.
  std::optional<int64_t> value = {};

  bool isRenamed() const { return !replacement.empty() && replacement != legacy; }
};

struct Header {
  /// Ends in a slash where it stands for a whole folder.
  llvm::StringRef legacy;
  /// Empty for an unsupported header.
  llvm::StringRef replacement;
  llvm::StringRef advice;
  bool isMessaging = false;
};

llvm::ArrayRef<Name> allNames();
const Name *findLegacy(llvm::StringRef name);
const Name *findReplacement(llvm::StringRef name);
const Name *findOp(llvm::StringRef op);
const Header *findHeader(llvm::StringRef included);

/// Whether `name` starts as an MPI or CUDA name does, be it in the table or not.
bool hasLegacyPrefix(llvm::StringRef name);

/// Whether `name` is spelled as those of CUDA's driver API are.
bool isDriverName(llvm::StringRef name);

/// What `fragment` must become so that pasting it gives the replacement of `name`. Empty if the
/// fragment is too short to hold all that changes.
std::string renameFragment(llvm::StringRef fragment, const Name &name);

/// The text of the diagnostic for an unsupported name or header.
std::string describeUnsupported(llvm::StringRef name, llvm::StringRef advice, bool isMessaging);

} // namespace hpcm::api

#endif
