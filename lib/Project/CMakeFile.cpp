#include "CMakeFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace hpcm {
namespace {

using llvm::StringRef;

StringRef take(StringRef &text, size_t length) {
  StringRef piece = text.take_front(length);
  text = text.drop_front(piece.size());
  return piece;
}

/// The length of the `[==[` that `text` starts with, or 0.
size_t bracketLength(StringRef text) {
  size_t end = text.starts_with("[") ? text.find_first_not_of('=', 1) : StringRef::npos;
  return end != StringRef::npos && text[end] == '[' ? end + 1 : 0;
}

CMakeArgument takeBracketed(StringRef &text) {
  size_t opening = bracketLength(text);
  size_t end = text.find("]" + std::string(opening - 2, '=') + "]", opening);
  StringRef value = text.slice(opening, end);
  return {take(text, value.size() + 2 * opening), value};
}

void skipComment(StringRef &text) {
  text = text.drop_front();
  if (bracketLength(text))
    takeBracketed(text);
  else
    take(text, text.find('\n'));
}

/// Quotes may also stand inside an unquoted argument, as in -DNAME="a b".
CMakeArgument takeArgument(StringRef &text) {
  if (bracketLength(text))
    return takeBracketed(text);
  bool isQuoted = text.starts_with("\""), inQuotes = false;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    char letter = text[end];
    if (letter == '\\') {
      ++end;
    } else if (letter == '"') {
      inQuotes = !inQuotes;
      if (isQuoted && !inQuotes) {
        StringRef whole = take(text, end + 1);
        return {whole, whole.drop_front().drop_back()};
      }
    } else if (!inQuotes && (llvm::isSpace(letter) || StringRef("()#").contains(letter))) {
      break;
    }
  }
  StringRef whole = take(text, end);
  return {whole, whole};
}

/// Reads from after the opening parenthesis. False if the text ends first.
bool takeArguments(StringRef &text, std::vector<CMakeArgument> &arguments) {
  for (size_t depth = 1; !(text = text.ltrim()).empty();) {
    if (text.starts_with("#")) {
      skipComment(text);
    } else if (text.consume_front("(")) {
      ++depth;
    } else if (!text.consume_front(")")) {
      arguments.push_back(takeArgument(text));
    } else if (--depth == 0) {
      return true;
    }
  }
  return false;
}

} // namespace

bool CMakeCommand::has(StringRef value) const {
  return llvm::is_contained(llvm::map_range(arguments, std::mem_fn(&CMakeArgument::value)), value);
}

std::vector<CMakeCommand> parseCMake(StringRef text) {
  std::vector<CMakeCommand> commands;
  while (!text.empty()) {
    if (text.starts_with("#")) {
      skipComment(text);
      continue;
    }
    CMakeCommand command;
    command.name =
        text.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
    take(text, std::max<size_t>(command.name.size(), 1));
    text = text.ltrim(" \t");
    if (command.name.empty() || !text.consume_front("(") || !takeArguments(text, command.arguments))
      continue;
    command.whole = StringRef(command.name.begin(), text.begin() - command.name.begin());
    commands.push_back(std::move(command));
  }
  return commands;
}

} // namespace hpcm
