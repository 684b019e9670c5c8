/// Finds what the program has set that a launch depends on: limits, and the use of the caches.
#pragma once

#include "runtime/record/Launch.h"

#include <map>
#include <mutex>

namespace gpuopt::record {

class SettingsReader {
public:
  /// The driver calls that set what it cannot be asked for.
  static std::span<const CUpti_CallbackId> settingCallbacks();

  /// After one of settingCallbacks has succeeded.
  void changed(CUpti_CallbackId Id, const CUpti_CallbackData &Call);

  /// Adds what the current context, the stream and the kernel have, unless the launch overrode it.
  /// Handle is the launch's own, which may be a CUkernel.
  void complete(LaunchSettings &Into, CUstream Stream, CUfunction Handle, CUfunction Function);

private:
  std::mutex Lock;
  std::map<const void *, CUfunc_cache> PreferenceByHandle;
};

} // namespace gpuopt::record
