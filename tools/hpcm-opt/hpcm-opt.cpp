#include "hpcm/Dialect/Ops.h"
#include "hpcm/Transforms/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registry.insert<hpcm::hpc::HpcDialect>();
  hpcm::registerPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();

  // Locations tie the ops to the source text, so they are printed unless the user says otherwise.
  std::string keepLocations = "--mlir-print-debuginfo";
  std::vector<char *> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, keepLocations.data());
  return mlir::asMainReturnCode(mlir::MlirOptMain(static_cast<int>(arguments.size()),
                                                  arguments.data(), "transforms the hpc dialect\n",
                                                  registry));
}
