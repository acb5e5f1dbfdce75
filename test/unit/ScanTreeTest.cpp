#include "TreeTest.h"

#include <unistd.h>

namespace hpcm {
namespace {

class ScanTree : public TreeTest {
protected:
  static Strings pathsOf(const SourceTree &tree, std::optional<FileKind> kind = std::nullopt) {
    Strings paths;
    for (const TreeFile &file : tree.files)
      if (!kind || file.kind == kind)
        paths.push_back(file.path);
    return paths;
  }
};

TEST_F(ScanTree, TellsSourcesFromMakefilesAndData) {
  put("a.cu", "#include \"table.def\"\n");
  for (const char *path : {"b.C", "inc/c.cuh", "table.def", "Makefile", "Makefile.cray", "site.mk",
                           "Makefile.am", "make.sh", "input.def"})
    put(path);
  SourceTree tree = scan();
  EXPECT_EQ(pathsOf(tree, FileKind::Source), (Strings{"a.cu", "b.C", "inc/c.cuh", "table.def"}));
  EXPECT_EQ(pathsOf(tree, FileKind::Makefile), (Strings{"Makefile", "Makefile.cray", "site.mk"}));
  EXPECT_EQ(pathsOf(tree, FileKind::Other),
            (Strings{"Makefile.am", "inc", "input.def", "make.sh"}));
}

TEST_F(ScanTree, LeavesOutOldBuildsByTheirContent) {
  put("app", "\177ELF...");
  put("lib.a", "!<arch>\n");
  put("main.d", "main.o: main.c /usr/include/mpi.h\n");
  put("data.d", "1 2 3\n");
  put("mesh.obj", "v 0 0 0\n");
  put("Makefile", "# CMAKE generated file: DO NOT EDIT!\n");
  put("build/CMakeCache.txt");
  put("build/config.h");
  put(".git/HEAD");
  put("hpcm-report.json");
  put("earlier/.hpcm-manifest");
  SourceTree tree = scan();
  EXPECT_EQ(pathsOf(tree), (Strings{"data.d", "mesh.obj"}));
  EXPECT_EQ(tree.leftOut, (Strings{"Makefile", "app", "build", "lib.a", "main.d"}));
}

TEST_F(ScanTree, LeavesOutAnOutputInsideTheSource) {
  output = source / "build/migrated";
  put("a.c");
  put("build/migrated/a.c");
  EXPECT_EQ(pathsOf(scan()), Strings{"a.c"});
}

TEST_F(ScanTree, ASingleFileBringsItsHeaders) {
  put("a.c", "#include \"a.h\"\n#include <mpi.h>\n#include \"../far.h\"\n");
  put("a.h", " # include \"sub/b.h\"\n");
  put("sub/b.h", "#include \"c.h\"\n#include \"../a.h\"\n");
  for (const char *path : {"sub/c.h", "mpi.h", "other.c", "Makefile", "../far.h"})
    put(path);
  SourceTree tree = valueOf(scanTree((source / "a.c").native(), ""));
  EXPECT_EQ(tree.root, source);
  EXPECT_EQ(pathsOf(tree), (Strings{"a.c", "a.h", "sub/b.h", "sub/c.h"}));
}

TEST_F(ScanTree, NamesWhatItCannotScan) {
  EXPECT_EQ(errorOf(scanTree(output.native(), "")), output.string() + ": no such file or folder");
  put("notes.txt");
  EXPECT_THAT(errorOf(scanTree((source / "notes.txt").native(), "")),
              HasSubstr("notes.txt: not a folder, nor a C, C++ or CUDA file"));
}

TEST_F(ScanTree, AnUnreadableFileIsAnError) {
  put("secret.c");
  fs::permissions(folder, fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(source / "secret.c", fs::perms::none);
  auto scanAsUser = [&] {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && seteuid(nobody) != 0)
      _exit(1);
    llvm::errs() << errorOf(scanTree(source.native(), ""));
    _exit(0);
  };
  EXPECT_EXIT(scanAsUser(), testing::ExitedWithCode(0), "Permission denied");
}

} // namespace
} // namespace hpcm
