#include "hpcm/Report/Report.h"

#include "page/page.h"

#include "llvm/ADT/StringExtras.h"

namespace hpcm {
namespace {

using llvm::StringRef;
using page::escape;

constexpr std::string_view style = R"(
.rewrites td:nth-child(2), .rewrites td:nth-child(3) { white-space: nowrap }
.item { margin: .7rem 0; padding-left: .8rem; border-left: 3px solid var(--warn); }
.item.blocker { border-color: var(--bad); } .item.remark { border-color: var(--line); }
.item ul { margin: .2rem 0; padding-left: 1.2rem; color: var(--faint); }
summary { cursor: pointer; padding: .2rem 0; }
pre span { display: block; min-width: max-content; min-height: 1.45em; }
.added { background: var(--added); } .removed { background: var(--removed); }
)";

std::string code(StringRef text) { return "<code>" + escape(text) + "</code>"; }

std::string placeOf(const Place &place) {
  return code((place.file.empty() ? "." : place.file) +
              (place.line ? ":" + std::to_string(place.line) : ""));
}

std::string counted(size_t count, StringRef one, StringRef many) {
  return std::to_string(count) + " " + (count == 1 ? one : many).str();
}

class Page {
public:
  Page(const Report &report, const Diagnostics &diagnostics)
      : report(report), diagnostics(diagnostics) {}

  std::string render() {
    addReadiness();
    addList("What is left to do", "Nothing.", [](const Diagnostic &each) {
      return !each.isFinding && each.severity != Severity::Remark;
    });
    addList("Findings", "The checks found no bug in the original program.",
            std::mem_fn(&Diagnostic::isFinding));
    addOptimizations();
    addCheckpoint();
    addKernels();
    addList("Remarks", "",
            [](const Diagnostic &each) { return each.severity == Severity::Remark; });
    addFiles();
    return page::document("Migration report", style, body);
  }

private:
  void addReadiness() {
    body += "<h2>Back ends</h2>\n<div class=\"cards\">\n";
    for (StringRef backEnd : allBackEnds) {
      const size_t obstacles = countObstacles(backEnd, diagnostics);
      body += "<div>" + code(backEnd) +
              (obstacles ? "<b class=\"bad\">Not ready</b>" +
                               counted(obstacles, "thing", "things") + " to do"
                         : "<b class=\"good\">Ready</b>") +
              "</div>\n";
    }
    body += "</div>\n<p class=\"faint\">Ready means that no code is left that the back end cannot "
            "run. " +
            code("hpc-migrate verify") + " compares the answers.</p>\n";
  }

  void addItem(const Diagnostic &diagnostic) {
    const bool blocks = diagnostic.severity == Severity::Blocker || !diagnostic.breaks.empty();
    body += std::string("<div class=\"item") +
            (blocks                                    ? " blocker"
             : diagnostic.severity == Severity::Remark ? " remark"
                                                       : "") +
            "\">" + placeOf(diagnostic.place) + " <span class=\"faint\">" + escape(diagnostic.id) +
            (diagnostic.breaks.empty() ? ""
                                       : ", on " + escape(llvm::join(diagnostic.breaks, " and "))) +
            "</span>\n<p>" + escape(diagnostic.message) + "</p>\n";
    if (const StringRef line = StringRef(diagnostic.sourceLine).trim(); !line.empty())
      body += "<pre>" + escape(line) + "</pre>\n";
    std::string notes;
    for (const Note &note : diagnostic.notes)
      notes += "<li>" + placeOf(note.place) + " " + escape(note.message) + "</li>\n";
    body += (notes.empty() ? "" : "<ul>\n" + notes + "</ul>\n") + "</div>\n";
  }

  /// Without a text for when it is empty, an empty list is left out.
  void addList(StringRef heading, StringRef ifEmpty,
               llvm::function_ref<bool(const Diagnostic &)> belongs) {
    const bool isEmpty = llvm::none_of(diagnostics.all(), belongs);
    if (isEmpty && ifEmpty.empty())
      return;
    body +=
        ("<h2>" + heading + "</h2>\n").str() + (isEmpty ? ("<p>" + ifEmpty + "</p>\n").str() : "");
    for (bool isBlocker : {true, false})
      for (const Diagnostic &each : diagnostics.all())
        if (belongs(each) && (each.severity == Severity::Blocker) == isBlocker)
          addItem(each);
  }

  void addOptimizations() {
    body += "<h2>Optimizations</h2>\n";
    if (report.optimizations.empty()) {
      body += "<p>None was applied or refused: every call stays where it was.</p>\n";
      return;
    }
    body += "<table class=\"rewrites\">\n<tr><th>Place<th>Optimization<th>Result<th>Why\n";
    for (const OptimizationReport &each : report.optimizations)
      body += "<tr><td>" + placeOf(each.place) + "<td>" + escape(each.id) +
              (each.isApplied ? "<td class=\"good\">applied" : "<td class=\"warn\">refused") +
              "<td>" + escape(each.message) + "\n";
    body += "</table>\n";
  }

  void addCheckpoint() {
    if (!report.checkpoint)
      return;
    body +=
        "<h2>Checkpoints</h2>\n<p>They are taken at the top of the loop at " +
        placeOf(report.checkpoint->loop) +
        ". Of what is saved, the parts that have not changed since the set-up are only "
        "checked.</p>\n<table>\n<tr><th>Variable<th>Place<th>With all that it leads to, it is\n";
    for (const SavedVariable &each : report.checkpoint->variables)
      body += "<tr><td>" + code(each.name) + "<td>" + placeOf(each.place) + "<td>" +
              each.treatment + "\n";
    body += "</table>\n";
  }

  void addKernels() {
    if (report.kernels.empty())
      return;
    body += "<h2>Kernels on a CPU</h2>\n<table>\n<tr><th>Kernel<th>Place<th>Runs as<th>Why not "
            "faster\n";
    for (const KernelReport &kernel : report.kernels) {
      const StringRef form = kernel.cpuForm;
      body += "<tr><td>" + code(kernel.name) + "<td>" + placeOf(kernel.place) +
              (form == "fibers"   ? "<td class=\"warn\">fibers, which are slow"
               : form == "blocks" ? "<td>loops over each block"
               : form == "simd"   ? "<td>a vector loop"
                                  : "<td>a plain loop") +
              "<td>" + escape(kernel.reason) + "\n";
    }
    body += "</table>\n";
  }

  void addFiles() {
    body += "<h2>Files</h2>\n";
    std::vector<std::string> unchanged;
    for (const FileReport &file : report.files) {
      if (file.status == FileStatus::Unchanged) {
        unchanged.push_back(code(file.path));
        continue;
      }
      body += "<details><summary>" + code(file.path) + " <span class=\"" +
              (file.status == FileStatus::Incomplete ? "bad" : "faint") + "\">" +
              nameOf(file.status) + "</span></summary>\n<pre>";
      for (StringRef line : llvm::split(StringRef(file.diff).rtrim('\n'), '\n'))
        body += std::string(line.starts_with("+")   ? "<span class=\"added\">"
                            : line.starts_with("-") ? "<span class=\"removed\">"
                            : line.starts_with("@") ? "<span class=\"faint\">"
                                                    : "<span>") +
                escape(line) + "</span>";
      body += "</pre></details>\n";
    }
    if (!unchanged.empty())
      body += "<details><summary>" + counted(unchanged.size(), "file needs", "files need") +
              " no change</summary>\n<p>" + llvm::join(unchanged, ", ") + "</p></details>\n";
    if (!report.leftOut.empty())
      body += "<p>Left out, as products of an old build: " +
              llvm::join(llvm::map_range(report.leftOut, code), ", ") + "</p>\n";
  }

  const Report &report;
  const Diagnostics &diagnostics;
  std::string body;
};

} // namespace

std::string renderHtml(const Report &report, const Diagnostics &diagnostics) {
  Report settled = report;
  settled.files = settleFiles(std::move(settled.files), diagnostics);
  return Page(settled, diagnostics).render();
}

} // namespace hpcm
