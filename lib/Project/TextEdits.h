#ifndef HPCM_LIB_PROJECT_TEXTEDITS_H
#define HPCM_LIB_PROJECT_TEXTEDITS_H

#include "llvm/ADT/StringRef.h"

#include <set>
#include <string>

namespace hpcm {

/// Replacements of pieces of one text. Removals may overlap.
class TextEdits {
public:
  explicit TextEdits(llvm::StringRef text) : text(text) {}

  size_t offsetOf(llvm::StringRef piece) const { return piece.data() - text.data(); }
  void replace(llvm::StringRef piece, llvm::StringRef replacement) {
    edits.insert({offsetOf(piece), offsetOf(piece) + piece.size(), replacement.str()});
  }

  std::string apply() const {
    std::string result;
    size_t done = 0;
    for (const auto &[begin, end, replacement] : edits) {
      if (begin >= done)
        result += text.slice(done, begin).str() + replacement;
      done = std::max(done, end);
    }
    return result + text.substr(done).str();
  }

private:
  llvm::StringRef text;
  std::set<std::tuple<size_t, size_t, std::string>> edits;
};

inline llvm::StringRef between(const char *begin, const char *end) {
  return {begin, size_t(end - begin)};
}

} // namespace hpcm

#endif
