#ifndef HPCM_DATAFLOW_WORDS_H
#define HPCM_DATAFLOW_WORDS_H

#include "llvm/ADT/StringExtras.h"

/// Lists of names, as `words` that are separated by spaces.
namespace hpcm::dataflow {

inline bool isAmong(llvm::StringRef name, llvm::StringRef words) {
  return llvm::is_contained(llvm::split(words, ' '), name);
}

inline bool startsWithAny(llvm::StringRef name, llvm::StringRef words) {
  return llvm::any_of(llvm::split(words, ' '),
                      [&](llvm::StringRef word) { return name.starts_with(word); });
}

} // namespace hpcm::dataflow

#endif
