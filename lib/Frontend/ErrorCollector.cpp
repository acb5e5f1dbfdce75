#include "ErrorCollector.h"

#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

/// Later errors mostly follow from the first ones.
constexpr unsigned maxParseErrors = 3;

bool isAboutUndeclaredName(unsigned id) {
  return llvm::is_contained<unsigned>({diag::err_undeclared_var_use, diag::err_undeclared_use,
                                       diag::err_unknown_typename, diag::err_no_member,
                                       diag::ext_implicit_function_decl_c99,
                                       diag::warn_implicit_function_decl},
                                      id);
}

} // namespace

void ErrorCollector::HandleDiagnostic(DiagnosticsEngine::Level level,
                                      const clang::Diagnostic &diagnostic) {
  SmallString<256> message;
  diagnostic.FormatDiagnostic(message);
  StringRef quoted = StringRef(message).split('\'').second.split('\'').first;
  // The runtime's headers mark what only an NVIDIA GPU can do. Clang still builds the call.
  if (builder && diagnostic.getID() == diag::err_unavailable_message &&
      message.ends_with(" [cuda-only]"))
    return builder->problem(diagnostic.getLocation(), "cuda-only",
                            StringRef(message).rsplit(" [").first);
  bool isError = level >= DiagnosticsEngine::Error;
  if (isError)
    unit.setIncomplete(true);

  if (builder && isAboutUndeclaredName(diagnostic.getID())) {
    SourceLocation at = diagnostic.getLocation();
    if (api::findLegacy(quoted))
      return parseError(diagnostic, ("'" + quoted + "' is used without its header").str());
    if (api::isDriverName(quoted))
      return builder->needsCuda(
          at, "unsupported-name",
          api::describeUnsupported(quoted,
                                   "the driver API builds only with HPCM_DEVICE=cuda; for other "
                                   "devices, use the runtime call of the same meaning",
                                   false));
    // The libraries share some types that look like the runtime's.
    if (quoted.starts_with("cudaDataType") && unit->hasAttr(hpc::lacksLibraryAttribute))
      return;
    if (api::hasLegacyPrefix(quoted))
      return builder->problem(
          at, "unknown-name",
          "'" + quoted +
              "' is neither declared nor a known MPI or CUDA name, and is left as it is; check its "
              "spelling, or replace it with a call from the support table");
  }
  if (builder && diagnostic.getID() == diag::err_pp_hash_error &&
      message.ends_with(" [missing-library]\"")) {
    SourceLocation at = diagnostic.getLocation();
    const SourceManager &sources = builder->map.sources;
    while (!builder->map.isInTree(at) && sources.getIncludeLoc(sources.getFileID(at)).isValid())
      at = sources.getIncludeLoc(sources.getFileID(at));
    return builder->problem(at, "missing-library",
                            StringRef(message).drop_front().rsplit(" [").first);
  }
  // The include of an unsupported header has its own diagnostic.
  if (diagnostic.getID() == diag::err_pp_file_not_found && api::findHeader(quoted))
    return;
  bool mayBeAboutLibrary =
      unit->hasAttr(hpc::lacksLibraryAttribute) && level != DiagnosticsEngine::Fatal;
  if (isError && !mayBeAboutLibrary)
    parseError(diagnostic, message);
}

void ErrorCollector::parseError(const clang::Diagnostic &diagnostic, StringRef message) {
  if (++parseErrors > maxParseErrors)
    return;
  std::string text = "cannot parse: " + message.str();
  SourceLocation at = diagnostic.getLocation();
  if (builder && at.isValid() && !builder->map.isInTree(at))
    text += " (at " + builder->map.sources.getFileLoc(at).printToString(builder->map.sources) + ")";
  text += "; correct the code, or give the flags that it needs after '--'";
  if (builder)
    return builder->problem(at, "parse-error", text);
  auto atEnd = mlir::OpBuilder::atBlockEnd(unit.getBody());
  hpc::ProblemOp::create(atEnd, unit.getLoc(), "parse-error", text);
}

} // namespace hpcm::frontend
