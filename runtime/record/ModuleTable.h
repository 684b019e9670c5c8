/// Finds the cubin behind a CUmodule. CUPTI shows each cubin as it loads, but not its handle.
#pragma once

#include "runtime/cuda/Driver.h"
#include "support/Cubin.h"

#include <cupti_callbacks.h>

#include <map>
#include <mutex>
#include <span>

namespace gpuopt::record {

/// Lives as long as the process.
struct ModuleCode {
  std::string Hash;
  CubinSymbols Symbols;
  std::string Image; ///< Empty if the memory set aside for cubins was used up.
};

/// Takes a CUkernel as well, and loads its module into the current context if need be.
std::pair<CUfunction, CUmodule> resolveFunction(CUfunction Handle);

class ModuleTable {
public:
  void loaded(CUcontext Context, uint32_t Id, std::string_view Image);
  void unloading(CUcontext Context, uint32_t Id);
  void forget(CUcontext Context);

  /// The driver calls that may load the one module that they are about.
  static std::span<const CUpti_CallbackId> loadingCallbacks();

  /// These bracket such a call: what loads between them is that module.
  void beginLoad();
  void endLoad(CUmodule Handle);
  void endLoad(CUpti_CallbackId Id, const void *Parameters);

  /// Null if no cubin that was seen has Symbol, or if several that differ could be Handle's.
  const ModuleCode *find(CUcontext Context, CUmodule Handle, std::string_view Symbol);

private:
  struct Instance {
    const ModuleCode *Code = nullptr;
    CUmodule Handle = nullptr; ///< Null until it is known.
  };

  std::mutex Lock;
  std::map<std::string, ModuleCode> CodeByHash;
  uint64_t KeptBytes = 0;
  std::map<std::pair<CUcontext, uint32_t>, Instance> Instances;
};

} // namespace gpuopt::record
