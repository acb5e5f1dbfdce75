// Whether optimized code runs as such: HPCM_OPTIMIZE, and hpcm/unoptimized.h.
#ifndef HPCM_OPTIMIZE_SETTING_H
#define HPCM_OPTIMIZE_SETTING_H

#include <hpcm/call_site.h>

#include <string>

namespace hpcm::optimize {

enum class Setting { Off, WhereUseful, Always, Unknown };

extern HPCM_EXPORT Setting chosenSetting;
[[noreturn]] HPCM_EXPORT void rejectSetting();

inline Setting setting() {
  if (chosenSetting == Setting::Unknown)
    rejectSetting();
  return chosenSetting;
}

inline bool isOn() { return setting() != Setting::Off; }

/// Ends the process with a message.
[[noreturn]] HPCM_EXPORT void fail(const std::string &reason);

} // namespace hpcm::optimize

#endif
