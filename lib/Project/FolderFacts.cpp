#include "FolderFacts.h"

#include "SourceText.h"

namespace hpcm {

FolderFactsMap surveyFolders(const SourceTree &tree) {
  FolderFactsMap folders;
  for (const TreeFile &file : tree.files) {
    if (file.kind != FileKind::Source)
      continue;
    fs::path folder = fs::path(file.path).parent_path();
    folders[folder].sources.push_back(fs::path(file.path).filename());
    if (folders[folder].usesApi)
      continue;
    bool uses = usesApi(file.path, readFile(fs::path(tree.root) / file.path));
    for (; !folder.empty(); folder = folder.parent_path())
      folders[folder].usesApi |= uses;
    folders[""].usesApi |= uses;
  }
  return folders;
}

bool buildsApiCode(const FolderFactsMap &folders, const fs::path &path) {
  // A build file with no sources under it builds those of a folder further up.
  fs::path folder = path.parent_path();
  while (!folder.empty() && !folders.contains(folder))
    folder = folder.parent_path();
  return folders.contains(folder) && folders.at(folder).usesApi;
}

} // namespace hpcm
