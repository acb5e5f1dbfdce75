#include "Templates.h"

#include "CMakeFile.h"
#include "SourceText.h"

#include "llvm/ADT/STLExtras.h"

namespace hpcm {

using llvm::StringRef;

static bool isSourceName(const fs::path &path) {
  return languageOfEnding(path.native()) || isHeader(path.native());
}

void markTemplates(SourceTree &tree) {
  // From the name of a template to that of what it becomes.
  std::multimap<std::string, std::string> configured;
  for (const TreeFile &file : tree.files) {
    if (file.kind != FileKind::CMake)
      continue;
    std::string text = readFile(fs::path(tree.root) / file.path);
    for (const CMakeCommand &command : parseCMake(text))
      if (fs::path output = command.argument(1).str();
          command.is("configure_file") && isSourceName(output))
        configured.emplace(fs::path(command.argument(0).str()).filename(), output.filename());
  }
  for (TreeFile &file : tree.files) {
    fs::path name = fs::path(file.path).filename(), product = name;
    while (llvm::is_contained({".in", ".cmake", ".cmakein", ".template"},
                              StringRef(product.extension().native())))
      product = product.stem();
    std::vector<std::string> products;
    if (product != name && isSourceName(product))
      products.push_back(product);
    for (const auto &[input, output] : llvm::make_range(configured.equal_range(name)))
      products.push_back(output);
    if (products.empty() ||
        !fs::is_regular_file(fs::symlink_status(fs::path(tree.root) / file.path)))
      continue;
    file.kind = FileKind::Source;
    tree.templated.insert(products.begin(), products.end());
  }
}

} // namespace hpcm
