#ifndef HPCM_LIB_FRONTEND_ERRORCOLLECTOR_H
#define HPCM_LIB_FRONTEND_ERRORCOLLECTOR_H

#include "UnitBuilder.h"

#include "clang/Basic/Diagnostic.h"

namespace hpcm::frontend {

/// Turns Clang's errors into `hpc.problem` ops.
class ErrorCollector : public clang::DiagnosticConsumer {
public:
  explicit ErrorCollector(hpc::UnitOp unit) : unit(unit) {}

  /// Errors have places only while a builder is attached; the others concern the command line.
  void attach(UnitBuilder *unitBuilder) { builder = unitBuilder; }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override;

private:
  void parseError(const clang::Diagnostic &diagnostic, llvm::StringRef message);

  hpc::UnitOp unit;
  UnitBuilder *builder = nullptr;
  unsigned parseErrors = 0;
};

} // namespace hpcm::frontend

#endif
