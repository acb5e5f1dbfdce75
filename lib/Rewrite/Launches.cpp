// `kernel<<<grid, block>>>(arguments)` becomes `hpcmLaunch(kernel, grid, block)(arguments)`. Only
// punctuation changes, so the edit also works within a macro's body or argument.
//
// A configuration macro holds the chevrons alone, as `#define ONE_WARP <<<1, 32>>>` does. Its body
// becomes `, 1, 32`, and its use `hpcmLaunch(kernel ONE_WARP)`.

#include "SourceFile.h"

#include "hpcm/Tokens/LaunchSyntax.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

/// Whether only blanks lie between `token` and the one before it.
bool followsOnSameLine(const SourceFile &file, size_t token) {
  return token < file.tokens.size() &&
         file.text.slice(file.tokens[token - 1].end(), file.tokens[token].begin)
             .trim(" \t")
             .empty();
}

bool followsDirective(const SourceFile &file, size_t token) {
  return token > 0 && !file.tokens[token].directive && file.tokens[token - 1].directive;
}

/// Replaces a chevron, and the blanks within it and on the chosen sides.
void replaceChevron(SourceFile &file, size_t first, StringRef replacement, bool trimBefore,
                    bool trimAfter) {
  for (size_t token = first; token < first + 3; ++token) {
    bool before = (trimBefore || token > first) && followsOnSameLine(file, token);
    bool after = trimAfter && token == first + 2 && followsOnSameLine(file, token + 1);
    file.settle(token);
    file.edit(before ? file.tokens[token - 1].end() : file.tokens[token].begin,
              after ? file.tokens[token + 1].begin : file.tokens[token].end(),
              token == first ? replacement : "");
  }
}

bool hasBareComma(const SourceFile &file, size_t begin, size_t end) {
  for (size_t token = begin; token < end; ++token) {
    if (file.tokens[token].text == ",")
      return true;
    if (file.tokens[token].text == "(")
      token = matchingBracket(file.tokens, token).value_or(end);
  }
  return false;
}

/// The configuration macro whose body is the chevrons at `open` and `close`.
std::optional<MacroDefinition> configurationMacro(const SourceFile &file, size_t open,
                                                  size_t close) {
  std::optional<MacroDefinition> macro = enclosingMacro(file.tokens, open);
  bool endsBody = close + 3 == file.tokens.size() ||
                  file.tokens[close + 3].directive != file.tokens[open].directive;
  return macro && macro->body == open && endsBody ? macro : std::nullopt;
}

class LaunchConverter {
public:
  explicit LaunchConverter(Sources &sources) : sources(sources) {}

  void run(ModuleOp module) {
    for (auto &[path, file] : sources.files)
      forEachChevron(file, [&](size_t open, std::optional<size_t> close) {
        if (close)
          convertConfigurationMacro(file, open, *close);
      });

    // Every op of one spelling has a say in whether the kernel's name needs parentheses.
    llvm::MapVector<hpc::SpanAttr, std::pair<hpc::LaunchOp, bool>> heads;
    module->walk([&](hpc::LaunchOp launch) {
      if (!hpc::textOf(launch) || !hpc::textOf(launch).getMarks())
        return;
      if (hpc::SpanAttr head = hpc::markOf(launch, 0))
        heads.try_emplace(head, launch, false).first->second.second |= launch.getCommaInName();
      else
        reject(hpc::placeOf(launch.getLoc()), Severity::Blocker);
    });
    for (auto &[head, entry] : heads)
      if (!convertOp(entry.first, entry.second))
        reject(hpc::placeOf(entry.first.getLoc()), Severity::Blocker);

    for (auto &[path, file] : sources.files)
      convertRemaining(file);
  }

private:
  static void forEachChevron(SourceFile &file,
                             llvm::function_ref<void(size_t, std::optional<size_t>)> visit) {
    for (size_t open = 0; open < file.tokens.size() && !file.isHipOnly; ++open)
      if (!file.isSettled(open) && opensLaunch(file.tokens, open))
        visit(open, findLaunchClose(file.tokens, open));
  }

  void reject(const Place &place, Severity severity) {
    sources.diagnostics.add(
        {place, severity, "launch-syntax",
         "this launch is left as it is, because its kernel and its chevrons are "
         "not written in one place; write it as 'kernel<<<grid, block>>>(...)'"});
  }

  void convertConfigurationMacro(SourceFile &file, size_t open, size_t close) {
    std::optional<MacroDefinition> macro = configurationMacro(file, open, close);
    if (!macro)
      return;
    configurationMacros.insert(macro->name);
    replaceChevron(file, open, ", ", /*trimBefore=*/false, /*trimAfter=*/true);
    replaceChevron(file, close, "", /*trimBefore=*/true, /*trimAfter=*/false);
    ++file.report.renamedTokens;
  }

  /// Opens `hpcmLaunch(` around the kernel's name, and returns what must follow that name.
  static StringRef openLaunch(SourceFile &file, size_t kernel, size_t end, bool commaInName) {
    commaInName |= hasBareComma(file, kernel, end);
    unsigned start = file.tokens[kernel].begin;
    file.edit(start, start, commaInName ? "hpcmLaunch((" : "hpcmLaunch(");
    return commaInName ? ")" : "";
  }

  static void convertWritten(SourceFile &file, size_t kernel, size_t open, size_t close,
                             bool commaInName) {
    StringRef afterName = openLaunch(file, kernel, open, commaInName);
    bool oneLine = followsOnSameLine(file, open) && followsOnSameLine(file, open + 3);
    unsigned nameEnd = file.tokens[open - 1].end();
    file.edit(nameEnd, nameEnd, afterName + (oneLine ? ", " : ","));
    replaceChevron(file, open, "", /*trimBefore=*/true, /*trimAfter=*/true);
    replaceChevron(file, close, ")", /*trimBefore=*/true, /*trimAfter=*/false);
  }

  /// An `#if` stands between the name and the chevrons, so that other builds make a plain call. The
  /// name stays for those: `(void)kernel`, and then `, hpcmLaunch(kernel, 1, 32)` within the `#if`.
  static bool convertConditional(SourceFile &file, size_t open, size_t close) {
    ArrayRef<Token> tokens = file.tokens;
    const size_t hash = tokens[open - 1].directive.value_or(0);
    if (hash < 2 || !tokens[hash + 1].text.starts_with("if"))
      return false;
    const Token &name = tokens[hash - 1];
    if (!name.isIdentifier || name.directive ||
        llvm::is_contained({"::", ".", "->"}, tokens[hash - 2].text))
      return false;
    file.edit(name.begin, name.begin, "(void)");
    replaceChevron(file, open, (", hpcmLaunch(" + name.text + ", ").str(), /*trimBefore=*/false,
                   /*trimAfter=*/true);
    replaceChevron(file, close, ")", /*trimBefore=*/true, /*trimAfter=*/false);
    return true;
  }

  static void convertMacroUse(SourceFile &file, size_t kernel, size_t use, size_t last,
                              bool commaInName) {
    unsigned nameEnd = file.tokens[use - 1].end(), end = file.tokens[last].end();
    file.edit(nameEnd, nameEnd, openLaunch(file, kernel, use, commaInName));
    file.edit(end, end, ")");
    file.settle(use);
  }

  bool convertOp(hpc::LaunchOp launch, bool commaInName) {
    hpc::SpanAttr head = hpc::markOf(launch, 0), opening = hpc::markOf(launch, 1),
                  closing = hpc::markOf(launch, 2);
    if (!opening || !closing || opening.getFile() != closing.getFile())
      return false;
    SourceFile &file = sources.fileOf(head), &chevronFile = sources.fileOf(opening);
    std::optional<size_t> kernel = file.tokenAt(head.getBegin()),
                          open = chevronFile.tokenAt(opening.getBegin()),
                          close = chevronFile.tokenAt(closing.getBegin());
    if (!kernel || !open || !close || *close + 3 > chevronFile.tokens.size())
      return false;

    if (&file == &chevronFile && *kernel < *open && closing.getBegin() < head.getEnd()) {
      if (!followsDirective(file, *open))
        convertWritten(file, *kernel, *open, *close, commaInName);
      else if (!convertConditional(file, *open, *close))
        return false;
    } else if (configurationMacro(chevronFile, *open, *close)) {
      size_t last = *kernel;
      while (last + 1 < file.tokens.size() && file.tokens[last].end() < head.getEnd())
        ++last;
      size_t use =
          file.tokens[last].text == ")" ? matchingBracket(file.tokens, last).value_or(1) - 1 : last;
      if (use <= *kernel)
        return false;
      convertMacroUse(file, *kernel, use, last, commaInName);
    } else {
      return false;
    }
    ++file.report.launches;
    return true;
  }

  /// Inactive branches, unused macros and templates, and files outside the build.
  void convertRemaining(SourceFile &file) {
    forEachChevron(file, [&](size_t open, std::optional<size_t> close) {
      std::optional<size_t> kernel = findKernelStart(file.tokens, open);
      if (kernel && close)
        convertWritten(file, *kernel, open, *close, /*commaInName=*/false);
      else if (!close || !followsDirective(file, open) || !convertConditional(file, open, *close))
        return reject(file.placeOf(open), Severity::Warning);
      ++file.report.renamedTokens;
    });

    for (size_t use = 1; use + 1 < file.tokens.size(); ++use) {
      if (file.isSettled(use) || !configurationMacros.contains(file.tokens[use].text) ||
          file.tokens[use + 1].text != "(" || file.tokens[use].directive == use - 2)
        continue;
      // With two lists of arguments, the first is the macro's own.
      std::optional<size_t> last = matchingBracket(file.tokens, use + 1);
      if (last && (*last + 1 == file.tokens.size() || file.tokens[*last + 1].text != "("))
        last = use;
      std::optional<size_t> kernel = findKernelStart(file.tokens, use);
      if (!kernel || !last) {
        reject(file.placeOf(use), Severity::Warning);
        continue;
      }
      convertMacroUse(file, *kernel, use, *last, /*commaInName=*/false);
      ++file.report.renamedTokens;
    }
  }

  Sources &sources;
  llvm::StringSet<> configurationMacros;
};

} // namespace

void convertLaunches(ModuleOp module, Sources &sources) { LaunchConverter(sources).run(module); }

} // namespace hpcm::rewrite
