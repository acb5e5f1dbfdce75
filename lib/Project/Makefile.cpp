#include "Makefile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::StringRef;
using Kind = MakeLine::Kind;
constexpr size_t none = StringRef::npos;

/// The length of the `$(...)` or `${...}` that `text` starts with, or 0.
size_t referenceLength(StringRef text) {
  if (!text.starts_with("$(") && !text.starts_with("${"))
    return 0;
  char open = text[1], close = open == '(' ? ')' : '}';
  int depth = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    depth += (text[i] == open) - (text[i] == close);
    if (depth == 0)
      return i + 1;
  }
  return 0;
}

/// The first of `characters` that is neither escaped nor inside a reference.
size_t findOutsideReferences(StringRef text, StringRef characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (size_t length = referenceLength(text.substr(i)))
      i += length - 1;
    else if (text[i] == '\\')
      ++i;
    else if (characters.contains(text[i]))
      return i;
  }
  return none;
}

/// The length of the blank or continuation that `text` starts with, or 0.
size_t blankLength(StringRef text) {
  if (text.starts_with("\\\n"))
    return 2;
  if (text.starts_with("\\\r\n"))
    return 3;
  return !text.empty() && llvm::isSpace(text[0]);
}

StringRef takeLine(StringRef &text) {
  size_t end = text.find('\n');
  auto continues = [](StringRef line) {
    line.consume_back("\r");
    return (line.size() - line.rtrim('\\').size()) % 2 == 1;
  };
  while (end != none && continues(text.take_front(end)))
    end = text.find('\n', end + 1);
  StringRef line = text.take_front(end);
  text = text.substr(line.size() + 1);
  line.consume_back("\r");
  return line;
}

StringRef firstWord(StringRef text) {
  return text.ltrim().take_until([](char c) { return llvm::isSpace(c) || c == '('; });
}

std::optional<MakeLine> parseAssignment(StringRef line) {
  size_t equals = findOutsideReferences(line, "=");
  if (equals == none)
    return std::nullopt;
  StringRef name = line.take_front(equals).rtrim(":?+!");
  StringRef sign = line.slice(name.size(), equals + 1);
  name = name.trim();
  while (llvm::is_contained({"export", "override", "private"}, firstWord(name)) &&
         name != firstWord(name))
    name = name.substr(firstWord(name).size()).ltrim();
  if (findOutsideReferences(name, ": \t;") != none)
    return std::nullopt;
  return MakeLine{Kind::Assignment, name, sign, line.substr(equals + 1)};
}

class Parser {
public:
  std::vector<MakeLine> run(StringRef text) {
    text.consume_front("\xEF\xBB\xBF");
    while (!text.empty())
      parseLine(takeLine(text));
    return std::move(lines);
  }

private:
  void addRecipe(StringRef command) {
    if (rule)
      lines[*rule].hasRecipe = true;
    lines.push_back({Kind::Recipe, {}, {}, command});
  }

  void parseLine(StringRef whole) {
    StringRef line = whole.take_front(findOutsideReferences(whole, "#")).ltrim();
    StringRef directive = firstWord(line), rest = line.substr(directive.size());
    if (directive == "endef" && definitionDepth > 0) {
      --definitionDepth;
    } else if (whole.starts_with("\t") && (rule || definitionDepth > 0)) {
      addRecipe(whole.drop_front());
    } else if (line.empty()) {
      return;
    } else if (std::optional<MakeLine> assignment = parseAssignment(line)) {
      rule.reset();
      lines.push_back(*assignment);
    } else if (directive == "define" || firstWord(rest) == "define") {
      rule.reset();
      ++definitionDepth;
      lines.push_back({Kind::Other, directive, {}, rest});
    } else if (llvm::is_contained({"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"},
                                  directive)) {
      lines.push_back({Kind::Conditional, directive, {}, rest});
    } else if (llvm::is_contained({"include", "-include", "sinclude"}, directive)) {
      lines.push_back({Kind::Include, directive, {}, rest});
    } else if (definitionDepth > 0) {
      addRecipe(line);
    } else if (size_t colon = findOutsideReferences(line, ":"); colon != none) {
      parseRule(line.take_front(colon).rtrim(), line.substr(colon).ltrim(':'));
    } else {
      lines.push_back({Kind::Other, directive, {}, line});
    }
  }

  void parseRule(StringRef targets, StringRef rest) {
    if (std::optional<MakeLine> assignment = parseAssignment(rest)) {
      lines.push_back({Kind::Other, targets, {}, {}});
      lines.push_back(*assignment);
      return;
    }
    size_t semicolon = findOutsideReferences(rest, ";");
    rule = lines.size();
    lines.push_back({Kind::Rule, targets, {}, rest.take_front(semicolon)});
    if (semicolon != none)
      addRecipe(rest.substr(semicolon + 1));
  }

  std::vector<MakeLine> lines;
  /// The rule that a line with a tab belongs to.
  std::optional<size_t> rule;
  int definitionDepth = 0;
};

bool isShellOperator(char c) { return StringRef(";&|()").contains(c); }

size_t wordLength(StringRef text) {
  if (isShellOperator(text[0]))
    return 1;
  size_t i = 0;
  while (i < text.size() && !blankLength(text.substr(i)) && !isShellOperator(text[i])) {
    size_t closing = StringRef("\"'`").contains(text[i]) ? text.find(text[i], i + 1) : none;
    if (size_t length = referenceLength(text.substr(i)))
      i += length;
    else if (closing != none)
      i = closing + 1;
    else
      i += text[i] == '\\' ? 2 : 1;
  }
  return std::min(i, text.size());
}

} // namespace

bool isDefaultMakefile(StringRef path) {
  return llvm::is_contained({"Makefile", "makefile", "GNUmakefile"},
                            llvm::sys::path::filename(path));
}

bool hasMakefileName(StringRef path) {
  static const llvm::Regex makefile(
      "^(GNU)?makefile([-_.].*)?$|^make\\.|\\.(mk|mak|make|makefile)$", llvm::Regex::IgnoreCase);
  static const llvm::Regex other("\\.(am|in|sh|bat|py|pl|m|md|txt|rst|html|log|out|orig|bak)$|~$");
  StringRef name = llvm::sys::path::filename(path);
  return makefile.match(name) && !other.match(name);
}

std::vector<MakeLine> parseMakefile(StringRef text) { return Parser().run(text); }

std::vector<StringRef> splitMakeWords(StringRef text) {
  std::vector<StringRef> words;
  while (!text.empty() && text[0] != '#') {
    size_t length = blankLength(text);
    if (length == 0) {
      length = wordLength(text);
      words.push_back(text.take_front(length));
    }
    text = text.drop_front(length);
  }
  return words;
}

std::optional<MakeReference> leadingReference(StringRef text) {
  if (size_t closing = text.starts_with("`") ? text.find('`', 1) : none; closing != none)
    return MakeReference{text.take_front(closing + 1), "shell", {text.slice(1, closing)}};
  size_t length = referenceLength(text);
  if (length == 0)
    return std::nullopt;
  StringRef inside = text.slice(2, length - 1);
  size_t nameEnd = findOutsideReferences(inside, " \t");
  MakeReference reference{text.take_front(length), inside.take_front(nameEnd), {}};
  if (nameEnd == none)
    return reference;
  StringRef rest = inside.substr(nameEnd + 1);
  for (size_t comma = 0; comma != none; rest = rest.substr(comma + 1)) {
    comma = reference.name == "shell" ? none : findOutsideReferences(rest, ",");
    reference.arguments.push_back(rest.take_front(comma));
  }
  return reference;
}

std::vector<MakeReference> findReferences(StringRef text) {
  std::vector<MakeReference> references;
  while (!(text = text.substr(text.find_first_of("$`"))).empty()) {
    std::optional<MakeReference> reference = leadingReference(text);
    text = text.drop_front(reference ? reference->whole.size() : 1);
    if (reference)
      references.push_back(std::move(*reference));
  }
  return references;
}

size_t findFolder(StringRef text, StringRef folder) {
  for (size_t at = text.find(folder); at != none; at = text.find(folder, at + 1)) {
    StringRef before = text.take_front(at), after = text.substr(at + folder.size());
    if ((after.empty() || StringRef("/ \t\r\n\"':;)").contains(after[0])) &&
        (before.empty() || before.ends_with("-I") || before.ends_with("-L") ||
         StringRef(" \t\n\"'=:,(").contains(before.back())))
      return at;
  }
  return none;
}

StringRef unquote(StringRef word) {
  bool isQuoted = word.size() >= 2 && (word[0] == '"' || word[0] == '\'') && word.back() == word[0];
  return isQuoted ? word.drop_front().drop_back() : word;
}

} // namespace hpcm
