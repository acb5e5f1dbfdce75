#ifndef HPCM_TEST_UNIT_TREETEST_H
#define HPCM_TEST_UNIT_TREETEST_H

#include "hpcm/Project/Project.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace hpcm {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;
using testing::HasSubstr;

/// Gives each test a folder with a tree in `source`, and a place for `output`.
class TreeTest : public testing::Test {
protected:
  TreeTest() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "hpcm-test-XXXXXX";
    if (!mkdtemp(name.data()))
      throw std::runtime_error("cannot make " + name);
    folder = name;
    source = folder / "src";
    output = folder / "out";
    fs::create_directory(source);
  }
  ~TreeTest() override {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  /// A relative `path` starts from `source`.
  void put(const fs::path &path, const std::string &text = "") const {
    fs::create_directories((source / path).parent_path());
    std::ofstream(source / path, std::ios::binary) << text;
  }

  static std::string get(const fs::path &path) {
    std::ifstream stream(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  template <typename T>
  static T valueOf(llvm::Expected<T> result) {
    if (!result)
      throw std::runtime_error(llvm::toString(result.takeError()));
    return std::move(*result);
  }

  template <typename T>
  static std::string errorOf(llvm::Expected<T> result) {
    return llvm::toString(result.takeError());
  }

  SourceTree scan() const { return valueOf(scanTree(source.native(), output.native())); }

  /// Each as `file:line id`, with `!` after a blocker.
  Strings reported() const {
    Strings lines;
    for (const Diagnostic &each : diagnostics.all())
      lines.push_back(each.place.file + ":" + std::to_string(each.place.line) + " " + each.id +
                      (each.severity == Severity::Blocker ? "!" : ""));
    return lines;
  }

  /// Up to `limit` of `pieces`, drawn in a way that is the same in every run.
  std::string randomText(const Strings &pieces, unsigned limit) {
    std::string text;
    for (auto count = random() % (limit + 1); count > 0; --count)
      text += pieces[random() % pieces.size()];
    return text;
  }

  fs::path folder, source, output;
  Diagnostics diagnostics;
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed)
};

} // namespace hpcm

#endif
