#include "command_line/foreign_options.h"
#include "command_line/options.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>
#include <utility>

namespace hpcm::command_line {
namespace {

using Words = std::vector<std::string>;

/// Stops an options file that names itself.
constexpr int maxNesting = 16;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<Language> languageOfEnding(const std::string &path) {
  std::string ending = std::filesystem::path(path).extension();
  if (ending == ".cu")
    return Language::Cuda;
  if (ending == ".c")
    return Language::C;
  if (isOneOf(ending, {".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"}))
    return Language::Cxx;
  if (isOneOf(ending, {".i", ".ii", ".s", ".S", ".sx", ".h", ".hh", ".hpp", ".hxx", ".f", ".F",
                       ".for", ".f90", ".F90", ".f95", ".f03", ".f08"}))
    return Language::Other;
  return std::nullopt;
}

Language languageNamed(std::string_view name) {
  if (name == "cu" || name == "cuda")
    return Language::Cuda;
  if (name == "c")
    return Language::C;
  return name == "c++" ? Language::Cxx : Language::Other;
}

class Parser {
public:
  Parser(Syntax syntax, std::filesystem::path folder, Foreign foreign)
      : syntax(syntax), folder(std::move(folder)), foreign(foreign) {}

  CommandLine run(const std::vector<std::string> &arguments) {
    read(arguments, syntax, 0);
    if (!forwarded.empty())
      throw UsageError("missing value after '-Xcompiler " + forwarded.back() + "'");
    line.syntax = syntax == Syntax::Nvcc || sawNvcc ? Syntax::Nvcc : Syntax::Gcc;
    if (syntax == Syntax::Nvcc)
      applyLanguageToAll();
    return std::move(line);
  }

private:
  void read(const std::vector<std::string> &arguments, Syntax rules, int depth) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string &argument = arguments[i];
      bool hasNext = i + 1 < arguments.size();
      const std::string_view next = hasNext ? std::string_view(arguments[i + 1]) : "";
      if (argument.starts_with('@')) {
        readFile(argument.substr(1), rules, depth);
      } else if (argument.size() < 2 || argument[0] != '-') {
        addFile(argument);
      } else if (const auto option = findForeignOption(argument, rules)) {
        if (option->takesNext && !hasNext)
          throw UsageError("missing value after '" + argument + "'");
        addForeign(*option, option->takesNext ? Words{argument, arguments[++i]} : Words{argument});
      } else if (auto match = findOption(argument, next, rules)) {
        sawNvcc |= match->needsNvcc;
        std::string value(match->value.value_or(""));
        if (match->spec->value != Value::None && !match->value) {
          if (!hasNext)
            throw UsageError("missing value after '" + argument + "'");
          value = arguments[++i];
        }
        apply(*match->spec, value, rules, depth);
      } else if (argument.starts_with("-Wl,")) {
        addLinkItem(LinkItem::Kind::Flag, argument);
      } else if (argument == "-e" && hasNext) {
        addLinkItem(LinkItem::Kind::Flag, "-Wl,-e," + arguments[++i]);
      } else {
        line.hostFlags.push_back(argument);
      }
    }
  }

  void readFile(const std::string &path, Syntax rules, int depth) {
    if (depth >= maxNesting)
      throw UsageError("options file '" + path + "' is nested too deeply");
    std::error_code ignored;
    std::ifstream stream(folder / path, std::ios::binary);
    if (!stream || std::filesystem::is_directory(folder / path, ignored))
      throw UsageError("cannot read options file '" + path + "'");
    std::ostringstream text;
    text << stream.rdbuf();
    std::string_view words = text.view();
    if (words.starts_with("\xEF\xBB\xBF"))
      words.remove_prefix(3);
    read(splitWords(words), rules, depth + 1);
  }

  void addForeign(const ForeignOption &option, const Words &words) {
    if (foreign == Foreign::Keep)
      line.hostFlags.insert(line.hostFlags.end(), words.begin(), words.end());
    else if (option.equivalent.empty())
      line.droppedFlags.push_back(option.takesNext ? words[0] + " " + words[1] : words[0]);
    else
      line.hostFlags.emplace_back(option.equivalent);
  }

  void addLinkItem(LinkItem::Kind kind, std::string text) {
    line.linkItems.push_back({kind, std::move(text)});
  }

  void addFile(const std::string &path) {
    if (path.empty())
      return;
    std::optional<Language> found = languageOfEnding(path);
    // nvcc's -x covers the whole line, but builds still put objects on it.
    std::string ending = std::filesystem::path(path).extension();
    if (!language.empty() && !isOneOf(ending, {".o", ".a", ".so"}))
      found = languageNamed(language);
    if (!found && path != "-")
      return addLinkItem(LinkItem::Kind::File, path);
    sawNvcc |= found == Language::Cuda && syntax == Syntax::Detect;
    line.linkItems.push_back({LinkItem::Kind::Source, path, line.inputs.size()});
    line.inputs.push_back({path, found.value_or(Language::C), language});
  }

  void applyLanguageToAll() {
    for (Input &input : line.inputs)
      if (input.forcedLanguage.empty() && !language.empty())
        input = {input.path, languageNamed(language), language};
  }

  void apply(const OptionSpec &spec, const std::string &value, Syntax rules, int depth) {
    line.mode = std::max(line.mode, spec.mode);
    std::string shortName = "-" + std::string(spec.shortName);
    std::string longForm =
        "--" + std::string(spec.longName) + (spec.value == Value::None ? "" : "=" + value);
    switch (spec.role) {
    case Role::Mode:
      break;
    case Role::Output:
      line.output = value;
      break;
    case Role::OutputFolder:
      line.outputFolder = value;
      break;
    case Role::Standard:
      line.standard = value;
      break;
    case Role::Language:
      language = value == "none" ? "" : value;
      sawNvcc |= value == "cu" && syntax == Syntax::Detect;
      break;
    case Role::HostCompiler:
      line.hostCompiler = value;
      break;
    case Role::Preprocessor:
      for (std::string &item : rules == Syntax::Nvcc ? splitValues(spec, value) : Words{value})
        line.preprocessorFlags.push_back({shortName, std::move(item)});
      break;
    case Role::Dependency:
      line.dependencyFlags.push_back(shortName);
      if (spec.value != Value::None)
        line.dependencyFlags.push_back(value);
      break;
    case Role::Library:
      for (std::string &name : rules == Syntax::Gcc ? Words{value} : splitList(value))
        addLinkItem(LinkItem::Kind::Library, std::move(name));
      break;
    case Role::LibraryFolder:
      for (std::string &path : rules == Syntax::Nvcc ? splitList(value) : Words{value})
        addLinkItem(LinkItem::Kind::LibraryFolder, std::move(path));
      break;
    case Role::Link:
      addLinkItem(LinkItem::Kind::Flag,
                  spec.value == Value::None ? shortName : "-Wl," + shortName + "," + value);
      break;
    case Role::Host:
      if (spec.value == Value::None)
        line.hostFlags.push_back(shortName);
      else if (!spec.longName.empty() || shortName.starts_with("--"))
        line.hostFlags.push_back(shortName + "=" + value);
      else
        line.hostFlags.insert(line.hostFlags.end(), {shortName, value});
      break;
    case Role::Optimize:
    case Role::Machine:
      line.hostFlags.push_back(shortName + value);
      break;
    case Role::ForwardToHost:
      for (std::string &word : forwardedWords(value))
        forwarded.push_back(std::move(word));
      readForwarded(depth);
      break;
    case Role::ForwardToLinker:
      for (const std::string &word : rules == Syntax::Nvcc ? forwardedWords(value) : Words{value})
        addLinkItem(LinkItem::Kind::Flag, "-Wl," + word);
      break;
    case Role::Device:
      line.deviceFlags.push_back(longForm);
      break;
    case Role::Target:
      line.deviceTargets.push_back(longForm);
      break;
    case Role::Relocatable:
      if (spec.value != Value::None && value != "true" && value != "false")
        throw UsageError("'" + shortName + "' takes true or false, not '" + value + "'");
      line.relocatableDeviceCode = value == "true" || spec.shortName == "dc";
      break;
    case Role::NvccRules:
      break;
    case Role::OptionsFile:
      for (const std::string &path : splitList(value))
        readFile(path, rules, depth);
      break;
    }
  }

  /// nvcc would reject `-DPAIR=1,2` or `-DF(a,b)=a` once split, so those stay whole, as for gcc.
  static Words splitValues(const OptionSpec &spec, const std::string &value) {
    Words items = splitList(value);
    auto isDefinition = [](const std::string &item) {
      std::string name = item.substr(0, item.find('='));
      auto inName = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
      return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
             std::ranges::all_of(name, inName);
    };
    if (spec.shortName == "D" && items.size() > 1 && !std::ranges::all_of(items, isDefinition))
      return {value};
    return items;
  }

  /// nvcc hands each item of such a list to a shell.
  static Words forwardedWords(const std::string &value) {
    Words words;
    for (const std::string &item : splitList(value))
      for (std::string &word : splitWords(item))
        words.push_back(std::move(word));
    return words;
  }

  /// Waits while the last word lacks its value, which the next -Xcompiler brings.
  void readForwarded(int depth) {
    if (forwarded.empty())
      return;
    if (const auto option = findForeignOption(forwarded.back(), Syntax::Gcc)) {
      if (option->takesNext)
        return;
    } else if (forwarded.back().starts_with('-')) {
      auto last = findOption(forwarded.back(), "", Syntax::Gcc);
      if (last && last->spec->value != Value::None && !last->value)
        return;
    }
    read(std::exchange(forwarded, {}), Syntax::Gcc, depth);
  }

  Syntax syntax;
  std::filesystem::path folder;
  Foreign foreign;
  CommandLine line;
  std::string language;
  Words forwarded;
  bool sawNvcc = false;
};

} // namespace

CommandLine parse(const std::vector<std::string> &arguments, Syntax syntax,
                  const std::filesystem::path &folder, Foreign foreign) {
  CommandLine line = Parser(syntax, folder, foreign).run(arguments);
  if (syntax == Syntax::Detect && line.syntax == Syntax::Nvcc)
    return Parser(Syntax::Nvcc, folder, foreign).run(arguments);
  return line;
}

} // namespace hpcm::command_line
