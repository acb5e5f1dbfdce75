#include "optimize/setting.h"

#include <hpcm/optimize.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" [[gnu::weak]] char hpcm_unoptimized;
int hpcm_overlapping = 0;

namespace hpcm::optimize {

Setting chosenSetting = Setting::Off;

namespace {

/// A library of the program may be initialized before this one.
bool wasStopped = false;

std::string_view variable() {
  const char *value = std::getenv("HPCM_OPTIMIZE");
  return value ? value : "";
}

[[gnu::constructor(101)]] void choose() {
  const std::string_view value = variable();
  chosenSetting = value.empty() || value == "1" ? Setting::WhereUseful
                  : value == "always"           ? Setting::Always
                  : value == "0"                ? Setting::Off
                                                : Setting::Unknown;
  if (&hpcm_unoptimized || wasStopped)
    chosenSetting = Setting::Off;
  hpcm_overlapping = chosenSetting != Setting::Off;
}

} // namespace

void rejectSetting() {
  fail("HPCM_OPTIMIZE is '" + std::string(variable()) + "'; it must be 0, 1 or always");
}

void fail(const std::string &reason) {
  std::fflush(stdout);
  std::fprintf(stderr, "hpcm: error: %s\n", reason.c_str());
  std::_Exit(1);
}

} // namespace hpcm::optimize

int HPCM_Optimizing() { return hpcm::optimize::isOn() ? 1 : 0; }

extern "C" HPCM_EXPORT void hpcm_stop_optimizing() {
  hpcm::optimize::wasStopped = true;
  hpcm_overlapping = 0;
  hpcm::optimize::chosenSetting = hpcm::optimize::Setting::Off;
}
