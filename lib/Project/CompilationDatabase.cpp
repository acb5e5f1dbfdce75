#include "BuildSearch.h"

#include "command_line/command_line.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <nlohmann/json.hpp>

namespace hpcm {
namespace {

using Json = nlohmann::json;

/// JSON must be UTF-8, but tools copy the bytes of paths as they are. So each byte of such a file
/// goes in as the Latin-1 character of that number, and comes out as the same byte.
std::string widen(llvm::StringRef bytes) {
  std::string text;
  for (unsigned char byte : bytes) {
    if (byte >= 0x80)
      text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

std::string narrow(llvm::StringRef text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if ((byte == 0xC2 || byte == 0xC3) && i + 1 < text.size())
      byte = byte << 6 | (text[++i] & 0x3F);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

bool isUtf8(llvm::StringRef text) {
  const llvm::UTF8 *begin = text.bytes_begin();
  return llvm::isLegalUTF8String(&begin, text.bytes_end());
}

} // namespace

std::vector<DatabaseEntry> readDatabaseEntries(const fs::path &file) {
  std::string whole = readFile(file);
  llvm::StringRef text = whole;
  text.consume_front("\xEF\xBB\xBF");
  bool isWidened = !isUtf8(text);
  auto stringOf = [&](const Json &value) {
    const auto &string = value.get_ref<const std::string &>();
    return isWidened ? narrow(string) : string;
  };
  std::vector<DatabaseEntry> found;
  try {
    Json entries = Json::parse(isWidened ? widen(text) : text.str());
    if (!entries.is_array())
      fail(file, "not a compilation database: it must be a list of commands");
    for (const Json &entry : entries) {
      Invocation invocation{resolve(file.parent_path() / stringOf(entry.at("directory"))), {}};
      if (entry.contains("arguments"))
        for (const Json &argument : entry.at("arguments"))
          invocation.arguments.push_back(stringOf(argument));
      else
        invocation.arguments = command_line::splitWords(stringOf(entry.at("command")));
      fs::path source = resolve(invocation.directory / stringOf(entry.at("file")));
      found.push_back({std::move(source), std::move(invocation)});
    }
  } catch (const Json::exception &error) {
    fail(file, "not a compilation database: " + llvm::StringRef(error.what()).split("] ").second);
  } catch (const command_line::UsageError &error) {
    fail(file, error.what());
  }
  return found;
}

CompileCommands readCompilationDatabase(const fs::path &file, const SourceTree &tree) try {
  CompileCommands commands;
  for (const auto &[source, invocation] : readDatabaseEntries(file)) {
    // An entry is stale if its file is gone, and then its options files may be gone too.
    if (std::error_code ignored; !fs::exists(source, ignored))
      continue;
    for (CompileCommand &command : toCompileCommands(invocation, tree, std::identity()))
      if (command.file == source)
        commands.push_back(std::move(command));
  }
  return commands;
} catch (const command_line::UsageError &error) {
  fail(file, error.what());
}

} // namespace hpcm
