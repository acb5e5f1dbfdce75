#ifndef HPCM_LIB_VERIFY_VALUES_H
#define HPCM_LIB_VERIFY_VALUES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace hpcm::verify {

/// A number, a word or a sign of punctuation.
struct Value {
  enum class Kind { Word, Whole, Real };
  bool isNumber() const { return kind != Kind::Word; }
  /// Not finite if a double cannot hold it.
  double toDouble() const;

  llvm::StringRef text;
  Kind kind = Kind::Word;
};
using Values = llvm::SmallVector<Value, 16>;

/// Spaces only separate, since the widths of columns follow their values.
Values splitValues(llvm::StringRef line);

} // namespace hpcm::verify

#endif
