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

struct Rule {
  std::string pattern;
  ForeignOption option;
};

std::vector<Rule> splitRows() {
  std::vector<Rule> rules;
  for (const Row &row : rows)
    for (std::string &pattern : splitWords(row.patterns))
      rules.push_back({std::move(pattern), row.option});
  return rules;
}

} // namespace

std::optional<ForeignOption> findForeignOption(std::string_view argument, Syntax syntax) {
  static const std::vector<Rule> rules = splitRows();
  const std::string text(argument);
  const auto rule = std::ranges::find_if(
      rules, [&](const Rule &each) { return fnmatch(each.pattern.c_str(), text.c_str(), 0) == 0; });
  if (rule == rules.end())
    return std::nullopt;
  // nvcc has a -prec-div too.
  const auto own = findOption(argument, "", syntax);
  return own && own->needsNvcc ? std::nullopt : std::optional(rule->option);
}

} // namespace hpcm::command_line
