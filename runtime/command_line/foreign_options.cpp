#include "command_line/foreign_options.h"

#include "command_line/options.h"

#include <algorithm>
#include <fnmatch.h>

namespace hpcm::command_line {
namespace {

struct Row {
  /// Shell patterns, with spaces between.
  std::string_view patterns;
  ForeignOption option = {};
};

// The first row that matches holds.
constexpr Row rows[] = {
    {"-openmp -qopenmp -fiopenmp -mp -mp=[abmn]* -qsmp=omp", {"-fopenmp"}},
    {"-openmp-simd -qopenmp-simd", {"-fopenmp-simd"}},
    {"-qno-openmp", {"-fno-openmp"}},
    {"-fast -fastsse", {"-O3"}},
    {"-xHost -xhost -xHOST", {"-march=native"}},
    {"-no-ansi-alias -qalias=noansi", {"-fno-strict-aliasing"}},
    {"-no-fma -Mnofma -qfloat=nomaf", {"-ffp-contract=off"}},
    {"-fp-model -fp-speculation -diag-disable -diag-enable -tp -qopt-streaming-stores "
     "-opt-streaming-stores",
     {"", true}},
    // The processors of the home cluster, which need not be ours.
    {"-x[A-Z]* -xcore-* -xsse* -xavx -ax[A-Z]* -tp=* -tpp[0-9] -qarch=* -qtune=* -q64"},
    // Arithmetic. Without -ffast-math, gcc and Clang keep to IEEE 754.
    {"-fp-model=* -fp-speculation=* -prec-div -no-prec-div -prec-sqrt -no-prec-sqrt -fimf-* "
     "-fast-transcendentals -no-fast-transcendentals -Kieee -Mfprelaxed* -qstrict"},
    // Tuning.
    {"-ip -ipo -ipo[0-9] -no-ip -no-ipo -fno-alias -fno-fnalias -ansi-alias -unroll -unroll[0-9=]* "
     "-unroll-aggressive -vec -no-vec -simd -no-simd -inline-* -opt-* -qopt-* -qno-opt-* "
     "-qoverride-limits -Mvect* -Mipa* -Munroll* -Minline* -Msafeptr* -Mcache_align -Mprefetch* "
     "-qhot* -qipa* -qinline* -qsimd* -qunroll* -qmaxmem=*"},
    // Reports, and the compiler's own libraries.
    {"-diag-*=* -diag-*:* -wd[0-9]* -vec-report* -vec_report* -openmp-report* -qopenmp-report* "
     "-traceback -Minfo* -Mneginfo* -Minform* -qreport -shared-intel -static-intel"},
};

} // namespace

std::optional<ForeignOption> findForeignOption(std::string_view argument, Syntax syntax) {
  const std::string text(argument);
  const auto matches = [&](const std::string &pattern) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  const auto *row = std::ranges::find_if(rows, [&](const Row &each) {
    return std::ranges::any_of(splitWords(each.patterns), matches);
  });
  if (row == std::end(rows))
    return std::nullopt;
  // nvcc has a -prec-div too.
  const auto own = findOption(argument, "", syntax);
  return own && own->needsNvcc ? std::nullopt : std::optional(row->option);
}

} // namespace hpcm::command_line
