// Prints the edits of the optimizations. Each only adds text, laid out like the text around it.
#include "SourceFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

using Kind = hpc::AdviceKind;

/// The order of what is added at one offset.
enum class Rank {
  wrapEnd,
  after,
  runEnd,
  pauseAfter,
  pauseBefore,
  runStart,
  before,
  indentation,
  wrapStart
};

std::string withoutComments(StringRef text) {
  std::string result;
  unsigned at = 0;
  for (const Token &token : tokenize(text)) {
    const StringRef gap = text.slice(at, token.begin);
    result += gap.contains('/') ? " " : gap;
    result += token.text;
    at = token.end();
  }
  return result + (text.substr(at).empty() ? "" : " ");
}

class AdvicePrinter {
public:
  AdvicePrinter(SourceFile &file, ArrayRef<hpc::AdviceOp> all)
      : file(file), text(file.text), all(all) {}

  void print() {
    for (hpc::AdviceOp advice : all) {
      const hpc::SpanAttr span = hpc::spanOf(advice);
      if (advice.getKind() == Kind::first_half)
        runs.push_back(span);
      if (advice.getKind() == Kind::suffix)
        file.overwrite(span.getBegin(), span.getEnd(),
                       file.render(span.getBegin(), span.getEnd()) + advice.getText().str(), false);
    }
    for (hpc::AdviceOp advice : all)
      if (advice.getKind() == Kind::wrap && advice.getSubject() == "argument")
        wrap(advice);
    flush();
    for (hpc::AdviceOp advice : all) {
      const bool isPause = advice.getSubject() == "pause";
      if (advice.getKind() == Kind::wrap && advice.getSubject() != "argument")
        wrap(advice);
      else if (advice.getKind() == Kind::before)
        addBefore(advice, expand(advice, advice.getText()),
                  isPause ? Rank::pauseBefore : Rank::before);
      else if (advice.getKind() == Kind::after)
        addAfter(hpc::spanOf(advice), expand(advice, advice.getText()),
                 isPause ? Rank::pauseAfter : Rank::after);
      else if (advice.getKind() == Kind::first_half)
        encloseRun(advice);
    }
    flush();
  }

private:
  void flush() {
    for (const auto &[offset, parts] : added)
      file.edit(offset, offset, llvm::join(llvm::make_second_range(parts), ""));
    added.clear();
  }

  std::string expand(hpc::AdviceOp advice, StringRef pattern) {
    std::string result;
    while (!pattern.empty()) {
      const size_t at = pattern.find('$');
      result += pattern.take_front(at);
      pattern = pattern.substr(at);
      const hpc::SpanAttr quoted = pattern.size() > 1 && llvm::isDigit(pattern[1])
                                       ? hpc::markOf(advice, pattern[1] - '1')
                                       : nullptr;
      if (quoted)
        // The lines of a quotation keep the indentation that they have.
        result += llvm::join(
            llvm::split(withoutComments(file.render(quoted.getBegin(), quoted.getEnd())), '\n'),
            StringRef(&keptBreak, 1));
      else
        result += pattern.take_front(1);
      pattern = pattern.substr(quoted ? 2 : 1);
    }
    return result;
  }

  void add(unsigned offset, Rank rank, std::string part) {
    std::ranges::replace(part, keptBreak, '\n');
    added[offset][rank] += part;
  }

  void wrap(hpc::AdviceOp advice) {
    const hpc::SpanAttr span = hpc::spanOf(advice);
    auto [start, end] = advice.getText().split("$0");
    add(span.getBegin(), Rank::wrapStart, expand(advice, start));
    add(span.getEnd(), Rank::wrapEnd, expand(advice, end));
  }

  unsigned lineStart(unsigned offset) const { return text.take_front(offset).rfind('\n') + 1; }
  StringRef ownIndentation(unsigned offset) const {
    return text.substr(lineStart(offset)).take_while([](char each) {
      return each == ' ' || each == '\t';
    });
  }
  bool startsLine(unsigned offset) const {
    return lineStart(offset) + ownIndentation(offset).size() == offset;
  }
  StringRef newline() const { return text.contains("\r\n") ? "\r\n" : "\n"; }

  /// A function's own statements are in by one step.
  StringRef stepOf(hpc::SpanAttr run) const {
    const StringRef own = ownIndentation(run.getBegin());
    return own.empty() ? "  " : own.take_front(own.front() == '\t' ? 1 : 4);
  }

  /// Of a line that is added beside the statement at `offset`.
  std::string indentation(unsigned offset, Rank rank) const {
    const bool isInner = rank == Rank::before || rank == Rank::after;
    const auto run = llvm::find_if(runs, [&](hpc::SpanAttr each) {
      return offset >= each.getBegin() && offset < each.getEnd();
    });
    return (ownIndentation(offset) + (isInner && run != runs.end() ? stepOf(*run) : "")).str();
  }

  /// A pragma that this build ignores belongs to the statement after it, and so may a macro that
  /// expands to nothing.
  unsigned startOf(hpc::AdviceOp advice) const {
    const hpc::SpanAttr gap = hpc::markOf(advice, 0);
    const std::vector<Token> tokens = tokenize(text.slice(gap.getBegin(), gap.getEnd()));
    const bool isLoop = text.substr(gap.getEnd()).starts_with("for");
    unsigned start = gap.getEnd();
    int depth = 0;
    bool isBound = false;
    for (size_t index = tokens.size(); index-- > 0;) {
      const Token &token = tokens[index];
      if (!token.directive && (!isLoop || llvm::is_contained({";", "}"}, token.text)))
        break;
      if (token.directive && token.directive != index)
        continue;
      const StringRef name =
          token.directive && index + 1 < tokens.size() ? tokens[index + 1].text : "";
      depth += int(name == "endif") - int(name.starts_with("if"));
      if (depth < 0 || (depth == 0 && name.starts_with("el")))
        break;
      isBound |= !token.directive || name == "pragma";
      if (depth == 0 && std::exchange(isBound, false))
        start = gap.getBegin() + token.begin;
    }
    return start;
  }

  void addBefore(hpc::AdviceOp advice, StringRef lines, Rank rank) {
    const unsigned start = startOf(advice), statement = hpc::spanOf(advice).getBegin();
    for (StringRef line : llvm::split(lines, '\n')) {
      if (startsLine(start))
        add(lineStart(start), rank, indentation(statement, rank) + line.str() + newline().str());
      else
        add(start, rank, line.str() + " ");
    }
  }

  void addAfter(hpc::SpanAttr span, StringRef lines, Rank rank) {
    const StringRef rest =
        text.substr(span.getEnd()).take_until([](char each) { return each == '\n'; }).rtrim('\r');
    const StringRef comment = rest.trim();
    const bool endsLine = !comment.ends_with("\\") &&
                          (comment.empty() || comment.starts_with("//") ||
                           (comment.starts_with("/*") && comment.find("*/") == comment.size() - 2));

    for (StringRef line : llvm::split(lines, '\n')) {
      if (endsLine)
        add(span.getEnd() + rest.size(), rank,
            newline().str() + indentation(span.getBegin(), rank) + line.str());
      else
        add(span.getEnd(), rank, " " + line.str());
    }
  }

  void encloseRun(hpc::AdviceOp advice) {
    const hpc::SpanAttr run = hpc::spanOf(advice);
    addBefore(advice, "if (!HPCM_Finishing()) {", Rank::runStart);
    addAfter(run, "}", Rank::runEnd);
    for (size_t at = lineStart(run.getBegin()); at < run.getEnd(); at = text.find('\n', at) + 1) {
      const unsigned first = at + ownIndentation(at).size();
      const auto next =
          llvm::partition_point(file.tokens, [&](const Token &each) { return each.end() <= at; });
      const bool isFree = first >= run.getBegin() && !StringRef("#\r\n").contains(text[first]) &&
                          next->begin >= at && !text.take_front(at).rtrim("\r\n").ends_with("\\") &&
                          !file.isEditedAround(at);
      if (isFree)
        add(at, Rank::indentation, stepOf(run).str());
      if (!text.substr(at).contains('\n'))
        break;
    }
  }

  static constexpr char keptBreak = '\1';
  SourceFile &file;
  const StringRef text;
  ArrayRef<hpc::AdviceOp> all;
  std::vector<hpc::SpanAttr> runs;
  std::map<unsigned, std::map<Rank, std::string>> added;
};

/// After the last include that is outside every bracket and conditional, but for a header's guard.
void addInclude(SourceFile &file, unsigned firstUse, bool keepsLines) {
  const StringRef newline = file.text.contains("\r\n") ? "\r\n" : "\n";
  const std::string directive = "#include <hpcm/optimize.h>";
  if (keepsLines) {
    file.preamble = directive + newline.str();
    return;
  }
  const std::vector<Token> &tokens = file.tokens;
  const bool isGuarded = tokens.size() > 6 && tokens[1].text == "ifndef" &&
                         tokens[4].text == "define" && tokens[2].text == tokens[5].text &&
                         tokens.back().text == "endif";
  auto lineAfter = [&](size_t index) {
    while (index + 1 < tokens.size() && tokens[index + 1].directive == tokens[index].directive)
      ++index;
    const size_t end = file.text.find('\n', tokens[index].end());
    return file.text.slice(tokens[index].end(), end).contains("/*") ? 0 : unsigned(end + 1);
  };
  unsigned offset = isGuarded ? lineAfter(3) : 0;
  int conditionals = 0, brackets = 0;
  bool hasInclude = false;
  for (size_t index = 0; index + 1 < tokens.size() && tokens[index].begin < firstUse; ++index) {
    if (!tokens[index].directive && tokens[index].text == "{")
      brackets = 1;
    if (tokens[index].directive != index || brackets)
      continue;
    const StringRef name = tokens[index + 1].text;
    conditionals += int(name.starts_with("if")) - int(name == "endif");
    if (isGuarded && conditionals == 0) {
      offset = 0;
      break;
    }
    hasInclude |= name == "include";
    if (conditionals == int(isGuarded) && std::exchange(hasInclude, false) && lineAfter(index))
      offset = lineAfter(index);
  }
  if (offset == 0) {
    const unsigned first = tokens.front().begin, line = file.text.take_front(first).rfind('\n') + 1;
    offset = file.text.slice(line, first).trim().empty() ? line
             : file.text.starts_with("\xEF\xBB\xBF")     ? 3
                                                         : 0;
  }
  file.edit(offset, offset, directive + newline);
}

} // namespace

void printAdvice(ModuleOp module, Sources &sources, bool keepsLines) {
  std::map<StringRef, std::vector<hpc::AdviceOp>> byFile;
  for (hpc::AdviceOp advice : module.getOps<hpc::AdviceOp>())
    if (const hpc::SpanAttr span = hpc::spanOf(advice))
      byFile[span.getFile()].push_back(advice);
  for (const auto &[path, all] : byFile) {
    SourceFile &file = sources.fileOf(hpc::spanOf(all.front()));
    AdvicePrinter(file, all).print();
    unsigned firstUse = file.text.size();
    for (hpc::AdviceOp advice : all)
      firstUse = std::min(firstUse, hpc::spanOf(advice).getBegin());
    addInclude(file, firstUse, keepsLines);
  }
  if (!byFile.empty())
    guardOptimizations(module, sources);
}

} // namespace hpcm::rewrite
