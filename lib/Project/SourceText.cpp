#include "SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace hpcm {

using llvm::StringRef;

std::optional<Language> languageOfEnding(StringRef path) {
  StringRef ending = llvm::sys::path::extension(path);
  if (ending == ".c")
    return Language::C;
  if (ending == ".cu")
    return Language::Cuda;
  if (llvm::is_contained({".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"}, ending))
    return Language::Cxx;
  return std::nullopt;
}

bool isHeader(StringRef path) {
  return llvm::is_contained(
      {".h", ".hh", ".hpp", ".hxx", ".h++", ".H", ".cuh", ".inl", ".ipp", ".tpp", ".tcc", ".txx"},
      llvm::sys::path::extension(path));
}

std::vector<Include> findIncludes(StringRef text) {
  std::vector<Include> includes;
  text.consume_front("\xEF\xBB\xBF");
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.ltrim();
    if (!line.consume_front("#"))
      continue;
    line = line.ltrim();
    if (!line.consume_front("include"))
      continue;
    line = line.ltrim();
    bool quoted = line.consume_front("\"");
    if (!quoted && !line.consume_front("<"))
      continue;
    size_t end = line.find(quoted ? '"' : '>');
    if (end != StringRef::npos && end != 0)
      includes.push_back({line.take_front(end).str(), quoted});
  }
  return includes;
}

bool isApiHeader(StringRef name) {
  return name.starts_with("hpcm/") ||
         llvm::is_contained({"mpi.h", "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h",
                             "cuda_profiler_api.h", "nvToolsExt.h", "nvtx3/nvToolsExt.h"},
                            name);
}

bool hasKernels(StringRef text) { return text.contains("__global__"); }

bool usesApi(StringRef path, StringRef text) {
  return path.ends_with(".cu") || path.ends_with(".cuh") || hasKernels(text) ||
         text.contains("MPI_COMM_WORLD") || text.contains("HPCM_COMM_WORLD") ||
         llvm::any_of(findIncludes(text), [](const Include &i) { return isApiHeader(i.name); });
}

Diagnostic describeSourcePath(Place place) {
  return {
      std::move(place), Severity::Warning, "build-names-source",
      "this absolute path leads to the original tree, not to the migrated one; make it relative"};
}

Place placeOf(StringRef path, StringRef text, size_t offset) {
  StringRef before = text.take_front(offset);
  size_t lineStart = before.rfind('\n') + 1;
  return {path.str(), static_cast<unsigned>(before.count('\n') + 1),
          static_cast<unsigned>(offset - lineStart + 1)};
}

} // namespace hpcm
