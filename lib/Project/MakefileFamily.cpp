#include "MakefileFamily.h"

#include "ToolNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <fnmatch.h>

namespace hpcm {
namespace {

using llvm::StringRef;
using Kind = MakeLine::Kind;

class Loader {
public:
  explicit Loader(const SourceTree &tree) : tree(tree) {}

  Makefiles run() {
    std::map<Makefile *, std::vector<Makefile *>> membersOf;
    std::set<Makefile *> included;
    for (const TreeFile &file : tree.files) {
      if (file.kind != FileKind::Makefile)
        continue;
      Makefile &entry = load(file.path);
      std::vector<Makefile *> &members = membersOf[&entry] = {&entry};
      for (size_t i = 0; i < members.size(); ++i)
        addIncludes(*members[i], fs::path(file.path).parent_path(), members);
      included.insert(members.begin() + 1, members.end());
    }
    for (auto &[path, entry] : makefiles) {
      if (included.contains(&entry) && !isDefaultMakefile(path))
        continue;
      for (Makefile *member : membersOf[&entry]) {
        entry.members.push_back(member);
        member->entries.push_back(&entry);
      }
    }
    return std::move(makefiles);
  }

private:
  Makefile &load(const std::string &path) {
    auto [found, isNew] = makefiles.try_emplace(path);
    Makefile &makefile = found->second;
    if (isNew) {
      makefile.path = path;
      makefile.text = readFile(fs::path(tree.root) / path);
      makefile.lines = parseMakefile(makefile.text);
    }
    return makefile;
  }

  void addIncludes(Makefile &makefile, const fs::path &folder, std::vector<Makefile *> &members) {
    for (const MakeLine &line : makefile.lines) {
      if (line.kind != Kind::Include)
        continue;
      for (StringRef word : splitMakeWords(line.value)) {
        for (const std::string &path : filesNamed(word, folder))
          if (Makefile *member = &load(path); !llvm::is_contained(members, member))
            members.push_back(member);
        bool isEntry = &makefile == members.front() && isDefaultMakefile(makefile.path);
        if (isEntry && line.name == "include" && !word.contains('$') &&
            StringRef((folder / word.str()).lexically_normal().native()).starts_with("../"))
          makefile.outsideIncludes.push_back(word);
      }
    }
  }

  /// A reference in the name matches any text, so `$(TOP)/arch/$(SITE).mk` finds every site's file.
  std::vector<std::string> filesNamed(StringRef word, const fs::path &folder) const {
    std::string pattern = word.str();
    std::vector<MakeReference> references = findReferences(word);
    for (const MakeReference &reference : llvm::reverse(references))
      pattern.replace(reference.whole.data() - word.data(), reference.whole.size(), "*");
    if (!StringRef(pattern).contains('*')) {
      auto path = pathWithin(tree.root, resolve(tree.root / folder / pattern));
      return path && isFragment(tree.find(*path)) ? std::vector{*path} : std::vector<std::string>{};
    }
    StringRef fixed = StringRef(pattern).ltrim("*./");
    if (fixed.empty() || fixed == "d")
      return {};
    pattern = pattern[0] == '*' ? "*" + pattern.substr(pattern.find_first_not_of("*/."))
                                : (folder / pattern).lexically_normal().string();
    std::vector<std::string> paths;
    for (const TreeFile &file : tree.files) {
      bool isNamed = !StringRef(pattern).ends_with("*") || file.kind == FileKind::Makefile;
      if (isNamed && fnmatch(pattern.c_str(), file.path.c_str(), 0) == 0 && isFragment(&file) &&
          !isDefaultMakefile(file.path))
        paths.push_back(file.path);
    }
    return paths;
  }

  bool isFragment(const TreeFile *file) const {
    return file && file->kind != FileKind::Source &&
           fs::is_regular_file(fs::symlink_status(fs::path(tree.root) / file->path));
  }

  const SourceTree &tree;
  Makefiles makefiles;
};

bool startsCommand(StringRef word) {
  return llvm::is_contained({";", "&", "|", "(", ")", "{", "then", "do", "else"}, word);
}

/// The value in a word such as `CC=mpicc`, which hands a compiler to another make or a script.
std::optional<StringRef> passedCompiler(StringRef word) {
  static const llvm::Regex compilerVariable("^(MPI_?|NV)?(CC|CXX|LD|LINK|LINKER)$");
  auto [name, value] = unquote(word).split('=');
  if (!word.contains('=') || !compilerVariable.match(name.trim()))
    return std::nullopt;
  return unquote(value);
}

bool isShellAssignment(StringRef word) {
  auto inName = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  return word.drop_while(inName).starts_with("=");
}

} // namespace

Makefiles loadMakefiles(const SourceTree &tree) { return Loader(tree).run(); }

MakefileFamily::MakefileFamily(const Makefile &makefile) {
  std::vector<const Makefile *> members = {&makefile};
  for (const Makefile *entry : makefile.entries)
    for (const Makefile *member : entry->members)
      if (!llvm::is_contained(members, member))
        members.push_back(member);
  for (const Makefile *member : members)
    for (const MakeLine &line : member->lines) {
      allLines.push_back(&line);
      if (line.kind == Kind::Assignment)
        assignments[line.name].push_back(&line);
    }
  markCommands("$(CC); $(CXX); $(LINK.o)");
  for (const MakeLine *line : allLines) {
    if (line->kind == Kind::Recipe)
      markCommands(line->value);
    markTested(line->value, line->kind == Kind::Conditional || line->kind == Kind::Include);
  }
}

llvm::ArrayRef<const MakeLine *> MakefileFamily::assignmentsOf(StringRef variable) const {
  auto found = assignments.find(variable);
  if (found == assignments.end())
    return {};
  return found->second;
}

void MakefileFamily::markCommands(StringRef text) {
  auto mark = [&](StringRef variable) {
    if (commandVariables.insert(variable).second)
      for (const MakeLine *assignment : assignmentsOf(variable))
        markCommands(assignment->value);
  };
  visitCommands(text, [&](StringRef word, Position position) {
    std::optional<MakeReference> reference = leadingReference(word);
    if (position != Position::Command || !reference || reference->whole != word)
      return;
    // A computed name, as in $(CXX_$(COMPILER)), may be any variable that starts and ends so.
    StringRef name = reference->name;
    if (!name.contains('$'))
      return mark(name);
    StringRef start = name.split('$').first, end = name.substr(name.find_last_of(")}") + 1);
    for (const auto &[variable, lines] : assignments)
      if (!(start.empty() && end.empty()) && variable.starts_with(start) && variable.ends_with(end))
        mark(variable);
  });
}

void MakefileFamily::markTested(StringRef text, bool isTest, int depth) {
  if (depth > maxReferenceDepth)
    return;
  for (const MakeReference &reference : findReferences(text)) {
    if (isTest)
      testedVariables.insert(reference.name);
    markTested(reference.name, true, depth + 1);
    bool compares = llvm::is_contained({"filter", "filter-out", "findstring"}, reference.name);
    for (StringRef argument : reference.arguments)
      markTested(argument, isTest || compares, depth + 1);
  }
}

/// Such as $(QUIET) or $(PROFILER): empty, or something that runs the command after it.
bool MakefileFamily::isPrefixVariable(StringRef variable) const {
  static const llvm::Regex command("^(CC|CXX|CPP|FC|F77|LD|AS|AR|RM|MAKE)$|[$.]|RUN|EXEC$");
  if (assignmentsOf(variable).empty())
    return !command.match(variable);
  return llvm::all_of(assignmentsOf(variable), [&](const MakeLine *assignment) {
    StringRef value = assignment->value.trim().ltrim('@');
    return (value.empty() && variable != "CC" && variable != "CXX") || isCommandPrefix(value);
  });
}

StringRef MakefileFamily::dropPrefixes(StringRef word) const {
  while (std::optional<MakeReference> reference = leadingReference(word)) {
    StringRef rest = word.substr(reference->whole.size());
    if (!reference->arguments.empty() || rest.starts_with("/") ||
        !isPrefixVariable(reference->name))
      break;
    word = rest;
  }
  return word;
}

void MakefileFamily::visitCommands(StringRef text, Visitor visit, int depth) const {
  if (depth > maxReferenceDepth)
    return;
  bool atCommand = true, isEcho = false;
  StringRef previous, command = text.ltrim(" \t@+");
  if (command.starts_with("-") && (command.starts_with("-$") || command.starts_with("-@") ||
                                   findTool(command.drop_front().split(' ').first)))
    command = command.ltrim("-@");
  for (StringRef word : splitMakeWords(command)) {
    for (const MakeReference &reference : findReferences(word)) {
      bool passesOn =
          llvm::is_contained({"if", "or", "strip", "firstword", "foreach"}, reference.name);
      if (reference.name == "shell" || (atCommand && passesOn))
        for (StringRef argument : reference.arguments)
          visitCommands(argument, visit, depth + 1);
    }
    StringRef option = std::exchange(previous, word), joined = word;
    if (startsCommand(word)) {
      atCommand = true;
      isEcho = false;
    } else if (isEcho) {
      continue;
    } else if (option == "-ccbin" || option == "--compiler-bindir" ||
               joined.consume_front("-ccbin=") || joined.consume_front("--compiler-bindir=")) {
      visit(unquote(joined), Position::HostCompiler);
    } else if (std::optional<StringRef> compiler = passedCompiler(word)) {
      visitCommands(*compiler, visit, depth + 1);
    } else if (atCommand && !isShellAssignment(word) && !isCommandPrefix(word) &&
               !llvm::is_contained({"if", "!", "which", "command", "-v"}, word)) {
      StringRef name = dropPrefixes(unquote(word));
      visit(name.empty() ? word : name, Position::Command);
      atCommand = name.empty();
      isEcho = name == "echo" || name == "printf";
    }
  }
}

} // namespace hpcm
