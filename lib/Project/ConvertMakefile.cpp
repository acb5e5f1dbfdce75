#include "ConvertMakefile.h"

#include "SourceText.h"
#include "TextEdits.h"
#include "VendorFlags.h"
#include "hpcm/Api/Api.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::StringRef;
using Kind = MakeLine::Kind;
using Position = MakefileFamily::Position;

/// Visits the tools that a line runs, or puts in a variable in order to run them.
void visitTools(const MakeLine &line, const MakefileFamily &family,
                llvm::function_ref<void(StringRef, Tool)> visit) {
  if (line.kind == Kind::Rule || line.kind == Kind::Include)
    return;
  auto visitWord = [&](StringRef word, Position position) {
    std::optional<Tool> tool = findTool(word);
    if (!tool || word.starts_with("./"))
      return;
    // A word like `cc` is a compiler only where it is run.
    bool isRun = position == Position::Command &&
                 (line.kind == Kind::Recipe ||
                  (line.kind == Kind::Assignment && family.isCommand(line.name)));
    if (isRun || (tool->origin != Tool::Origin::Plain && !family.isSelector(line.name)))
      visit(word, *tool);
  };
  if (line.kind == Kind::Assignment || line.kind == Kind::Recipe)
    return family.visitCommands(line.value, visitWord);
  for (const MakeReference &reference : findReferences(line.value))
    if (reference.name == "shell")
      family.visitCommands(reference.whole, visitWord);
}

class Converter {
public:
  Converter(const Makefile &makefile, const FolderFactsMap &folders, StringRef root,
            Diagnostics &diagnostics)
      : makefile(makefile), family(makefile), folders(folders), root(root),
        diagnostics(diagnostics), edits(makefile.text), usesApi(buildsApiCode()),
        nvccCompilesC(givesCToNvcc()) {}

  std::string run() {
    for (const MakeLine &line : makefile.lines) {
      visitTools(line, family, [&](StringRef word, Tool tool) {
        if (isConverted(tool))
          edits.replace(word, replacementOf(tool));
      });
      if (line.kind == Kind::Assignment || line.kind == Kind::Recipe) {
        removeVendorFlags(line.value);
        renameInDefinitions(line.value);
      }
      if (line.kind == Kind::Conditional)
        convertCondition(line.value);
    }
    if (usesApi) {
      overrideDefault("CC", "hpcm-cc", Language::C);
      overrideDefault("CXX", "hpcm-c++", Language::Cxx);
    }
    return edits.apply();
  }

private:
  bool isConverted(Tool tool) const {
    return tool.origin == Tool::Origin::Vendor || (tool.origin == Tool::Origin::Plain && usesApi);
  }

  /// nvcc compiles a `.c` file as C, and hpcm-c++ must be told to.
  StringRef replacementOf(Tool tool) const {
    return tool.role == Tool::Role::CudaCompiler && nvccCompilesC ? "hpcm-c++ --nvcc"
                                                                  : tool.replacement();
  }

  bool mayHoldNvcc(StringRef variable) const {
    std::map<StringRef, Tool> tools;
    std::set<StringRef> seen;
    collectTools(variable, tools, seen);
    return llvm::any_of(tools,
                        [](auto &tool) { return tool.second.role == Tool::Role::CudaCompiler; });
  }

  bool givesCToNvcc() const {
    static const llvm::Regex cFile("\\.c([ \t):]|\\.o|$)");
    std::string rule;
    for (const MakeLine *line : family.lines()) {
      if (line->kind == Kind::Rule)
        rule = (line->name + " " + line->value).str();
      std::vector<StringRef> words = splitMakeWords(line->value);
      if (line->kind != Kind::Recipe || words.empty())
        continue;
      StringRef command = words.front().ltrim("@-+");
      std::optional<Tool> tool = findTool(command);
      std::optional<MakeReference> reference = leadingReference(command);
      if (tool ? tool->role != Tool::Role::CudaCompiler
               : !reference || !mayHoldNvcc(reference->name))
        continue;
      std::string inputs;
      std::set<StringRef> seen;
      appendValues(line->value, inputs, seen);
      if (line->value.contains("$<") || line->value.contains("$^"))
        appendValues(rule, inputs, seen);
      if (cFile.match(inputs))
        return true;
    }
    return mayHoldNvcc("CC") && usesBuiltInRule(Language::C);
  }

  /// `-DREAL=MPI_DOUBLE` is source text, and is renamed as the sources are.
  void renameInDefinitions(StringRef value) {
    auto inName = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
    for (StringRef word : splitMakeWords(value)) {
      word = word.ltrim("'\"");
      // The text of a string is the program's own.
      if (!word.consume_front("-D") || word.contains("\\\"") || word.contains("'\""))
        continue;
      for (StringRef name; !word.empty(); word = word.drop_front(name.size())) {
        // The name of a Make variable stays.
        std::optional<MakeReference> reference = leadingReference(word);
        name = reference ? reference->whole : word.take_while(inName);
        if (const api::Name *known = api::findLegacy(name); known && known->isRenamed())
          edits.replace(name, known->replacement);
        if (name.empty())
          name = word.take_front();
      }
    }
  }

  bool buildsApiCode() const {
    for (const Makefile *entry : makefile.entries)
      if (hpcm::buildsApiCode(folders, entry->path))
        return true;
    return llvm::any_of(family.lines(), [&](const MakeLine *line) {
      return (line->kind == Kind::Assignment || line->kind == Kind::Recipe) &&
             llvm::any_of(splitMakeWords(line->value), [&](StringRef word) {
               return word.starts_with("-l") && countVendorFlagWords(word, family, root);
             });
    });
  }

  /// Takes the blanks after a flag with it, or those before it if it ends its line.
  void removeVendorFlags(StringRef value) {
    std::vector<StringRef> words = splitMakeWords(value);
    std::vector<bool> isRemoved(words.size());
    for (size_t i = 0; i < words.size() && words[i].ltrim('@') != "echo";) {
      size_t count = countVendorFlagWords(llvm::ArrayRef(words).drop_front(i), family, root);
      std::fill_n(isRemoved.begin() + i, count, true);
      i += std::max<size_t>(count, 1);
    }
    bool endsLine = true;
    for (size_t i = words.size(); i-- > 0;) {
      endsLine |=
          i + 1 < words.size() && between(words[i].end(), words[i + 1].begin()).contains('\n');
      if (!isRemoved[i])
        endsLine = false;
      else if (endsLine)
        edits.replace(between(i ? words[i - 1].end() : value.begin(), words[i].end()), "");
      else
        edits.replace(between(words[i].begin(), words[i + 1].begin()), "");
    }
  }

  /// The tools that `variable` may hold and that we replace, as they are written.
  void collectTools(StringRef variable, std::map<StringRef, Tool> &tools,
                    std::set<StringRef> &seen) const {
    if (!seen.insert(variable).second)
      return;
    for (const MakeLine *assignment : family.assignmentsOf(variable)) {
      visitTools(*assignment, family, [&](StringRef word, Tool tool) {
        if (isConverted(tool))
          tools.emplace(word, tool);
      });
      if (std::optional<MakeReference> reference = leadingReference(assignment->value.ltrim()))
        collectTools(reference->name, tools, seen);
    }
  }

  /// `ifeq ($(CC),mpicc)` must hold as before, now that CC has another value.
  void convertCondition(StringRef condition) {
    std::map<StringRef, Tool> tools;
    std::set<StringRef> seen;
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(condition, words, " \t,(){}$\"'");
    for (StringRef word : words)
      collectTools(word, tools, seen);
    for (StringRef word : words) {
      std::optional<Tool> tool = findTool(word);
      if (!tool || !family.assignmentsOf(word).empty())
        continue;
      auto isMerged = [&](const auto &other) {
        return other.second.replacement() == tool->replacement();
      };
      auto isTested = [&](const auto &other) { return toolName(other.first) == word; };
      bool looksForFile = tool->origin == Tool::Origin::Vendor && condition.contains("wildcard");
      if (!looksForFile && tools.contains(word) && llvm::count_if(tools, isMerged) == 1)
        edits.replace(word, replacementOf(*tool));
      else if (looksForFile || llvm::any_of(tools, isTested))
        diagnostics.add(
            {placeOf(makefile.path, makefile.text, edits.offsetOf(word)), Severity::Warning,
             "compiler-test",
             ("this condition tests for '" + word + "', which the build no longer " +
              "runs; check that it still chooses the right settings for " + tool->replacement())
                 .str()});
    }
  }

  /// Adds the values of the variables that `text` names, and of those that they name.
  void appendValues(StringRef text, std::string &values, std::set<StringRef> &seen) const {
    values += (text + " ").str();
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words, " \t\r\n,:(){}$");
    for (StringRef word : words)
      if (seen.insert(word).second)
        for (const MakeLine *assignment : family.assignmentsOf(word))
          appendValues(assignment->value, values, seen);
  }

  /// Whether something seems to be wanted that only one of make's own rules can make.
  bool usesBuiltInRule(Language language) const {
    std::string withRecipe, withoutRecipe, wanted;
    std::set<StringRef> seen;
    for (const MakeLine *line : family.lines()) {
      if (line->kind == Kind::Recipe)
        withRecipe += line->value;
      if (line->kind != Kind::Rule)
        continue;
      (line->hasRecipe ? withRecipe : withoutRecipe) +=
          (line->name + ":" + line->value + " ").str();
      appendValues(line->value, wanted, seen);
    }
    // The built-in rule that links `app` from `app.o` runs $(CC).
    static const llvm::Regex linked("(^| )([A-Za-z0-9_-]+):([^:]* )?\\2\\.o");
    if (language == Language::C && linked.match(withoutRecipe))
      return true;
    auto facts = folders.find(fs::path(makefile.path).parent_path());
    if (facts == folders.end())
      return false;
    auto has = [](StringRef text, const std::string &piece) { return text.contains(piece); };
    return llvm::any_of(facts->second.sources, [&](const std::string &source) {
      std::string ending = fs::path(source).extension(), stem = fs::path(source).stem();
      bool hasRule = has(withRecipe, source) || has(withRecipe, stem + ".o:") ||
                     has(withRecipe, "%" + ending + " ") || has(withRecipe, ending + ".o:");
      bool isListed = has(wanted, source) || has(wanted, "*" + ending);
      bool isWanted = has(wanted, stem + ".o") || (isListed && has(wanted, ".o")) ||
                      (seen.contains(stem) && !has(withRecipe, stem + ":"));
      return languageOfEnding(source) == language && isWanted && !hasRule;
    });
  }

  bool mentionsDefault(StringRef variable, Language language) const {
    llvm::Regex reference("\\$[({](" + variable.str() + "|(COMPILE|LINK)\\." +
                          (language == Language::C ? "[co]" : "(cc|cpp|C)") + ")[)}]");
    return llvm::any_of(family.lines(),
                        [&](const MakeLine *l) { return reference.match(l->value); });
  }

  /// make gives CC and CXX values of its own, which even `?=` does not replace.
  void overrideDefault(StringRef variable, StringRef wrapper, Language language) {
    llvm::ArrayRef<const MakeLine *> assignments = family.assignmentsOf(variable);
    if (llvm::any_of(assignments,
                     [](auto *line) { return line->sign != "?=" && line->sign != "+="; }))
      return;
    auto weak = llvm::find_if(assignments, [](auto *line) { return line->sign == "?="; });
    if (weak != assignments.end()) {
      for (const MakeLine &line : makefile.lines)
        if (line.name == variable && line.sign == "?=")
          edits.replace(line.sign, "=");
      return;
    }
    if (makefile.members.empty() ||
        !(mentionsDefault(variable, language) || usesBuiltInRule(language)))
      return;
    // After the comments that open the file.
    StringRef rest = makefile.text;
    rest.consume_front("\xEF\xBB\xBF");
    for (bool continued = false; rest.contains('\n');) {
      StringRef line = rest.split('\n').first;
      if (!continued && !line.trim().empty() && !line.ltrim().starts_with("#"))
        break;
      continued = line.rtrim('\r').ends_with("\\");
      rest = rest.substr(line.size() + 1);
    }
    StringRef lineEnd = StringRef(makefile.text).contains("\r\n") ? "\r\n" : "\n";
    edits.replace(rest.take_front(0), (variable + " = " + wrapper + lineEnd).str());
  }

  const Makefile &makefile;
  MakefileFamily family;
  const FolderFactsMap &folders;
  StringRef root;
  Diagnostics &diagnostics;
  TextEdits edits;
  bool usesApi;
  bool nvccCompilesC;
};

} // namespace

std::string convertMakefile(const Makefile &makefile, const FolderFactsMap &folders, StringRef root,
                            Diagnostics &diagnostics) {
  return Converter(makefile, folders, root, diagnostics).run();
}

std::string renameTools(const Makefile &makefile,
                        llvm::function_ref<std::string(StringRef, Tool)> plainName) {
  MakefileFamily family(makefile);
  TextEdits edits(makefile.text);
  for (const MakeLine &line : makefile.lines)
    visitTools(line, family,
               [&](StringRef word, Tool tool) { edits.replace(word, plainName(word, tool)); });
  return edits.apply();
}

} // namespace hpcm
