#include "runtime/replay/Program.h"

#include "runtime/cuda/DeviceInfo.h"
#include "runtime/replay/CapsulePlan.h"
#include "runtime/replay/Failure.h"
#include "runtime/replay/Settings.h"
#include "support/Cubin.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::replay {

std::optional<Region> findVariable(const Module &Code, const std::string &Name) {
  return gpuopt::findVariable(Code.get(), Name);
}

Program::Program(const Capsule &Saved, const Module &Original, const Module &Code,
                 const TwinImage &Twin, Suspect Who)
    : Who(std::move(Who)), Saved(&Saved),
      Function(functionIn(Code, (Twin.Symbol.empty() ? Saved.Symbol : Twin.Symbol).c_str())),
      Shape(Twin.Symbol.empty() ? Saved.Launch : Twin.Launch) {
  bindMemory(Original, Code, Twin);
  bindVirtualTables(Code);
  bindParameters();
  allowShape();
  applyCachePreferences(Saved.Settings, Function);
}

static const std::string &twinsNameFor(const Region &Variable, const TwinImage &Twin) {
  for (const auto &[InTwin, InCapsule] : Twin.Variables)
    if (InCapsule == Variable.Symbol)
      return InTwin;
  return Variable.Symbol;
}

void Program::bindMemory(const Module &Original, const Module &Code, const TwinImage &Twin) {
  for (const Region &Memory : Saved->Regions) {
    if (Memory.Symbol.empty()) {
      Addresses.push_back(Memory.Address);
      continue;
    }
    std::optional<Region> Own = isCompilerData(Memory.Symbol)
                                    ? std::nullopt
                                    : findVariable(Code, twinsNameFor(Memory, Twin));
    if (!Own)
      Own = findVariable(Original, Memory.Symbol);
    if (!Own || Own->Bytes != Memory.Bytes)
      throw Failure("bad-module", fmt::format("in {}, {} does not have the captured {} bytes",
                                              Who.Name, Memory.Symbol, Memory.Bytes));
    Addresses.push_back(Own->Address);
  }
  Arguments = relocatedArguments(*Saved, Addresses);
  changeArguments(Arguments, Twin.Changed);
  Layout = Twin.Rearranged;
  const std::vector<size_t> Holders = regionsOf(Layout, Saved->Regions);
  for (size_t I = 0; I < Layout.size(); ++I)
    Layout[I].Address += Addresses[Holders[I]] - Saved->Regions[Holders[I]].Address;
}

void Program::bindVirtualTables(const Module &Code) {
  std::vector<TableCopy> Copies;
  for (const Region &Recorded : Saved->VirtualTables)
    if (const std::optional<Region> Own = findVariable(Code, Recorded.Symbol))
      Copies.push_back({Recorded.Address, Own->Address, std::min(Own->Bytes, Recorded.Bytes)});
  if (!Copies.empty())
    VirtualTables = std::make_shared<const std::vector<TableCopy>>(std::move(Copies));
}

/// Captured objects point at where the program's tables were, and each module has its own code.
void Program::installVirtualTables() const {
  static std::weak_ptr<const std::vector<TableCopy>> Installed;
  if (!VirtualTables || Installed.lock() == VirtualTables)
    return;
  for (const auto &[To, From, Bytes] : *VirtualTables)
    GPUOPT_CU(cuMemcpyDtoDAsync)(To, From, Bytes, nullptr);
  Installed = VirtualTables;
}

void Program::bindParameters() {
  size_t Offset = 0;
  size_t Bytes = 0;
  while (GPUOPT_CU_UNCHECKED(cuFuncGetParamInfo)(Function, ParameterOffsets.size(), &Offset,
                                                 &Bytes) == CUDA_SUCCESS) {
    if (Offset + Bytes > Arguments.size())
      throw Failure("launch-failed", Who.Name + " takes more arguments than were captured");
    ParameterOffsets.push_back(Offset);
  }
}

void Program::allowShape() const {
  // Two programs may share a function, so the limit is only ever raised.
  constexpr auto SharedLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const auto Needed = static_cast<int>(Shape.DynamicSharedBytes);
  int Allowed = 0;
  GPUOPT_CU(cuFuncGetAttribute)(&Allowed, SharedLimit, Function);
  if (Needed > Allowed)
    require(GPUOPT_CU_UNCHECKED(cuFuncSetAttribute)(Function, SharedLimit, Needed));
  // The kernel itself may fix a large cluster. A GPU without clusters refuses, which is harmless.
  GPUOPT_CU_UNCHECKED(cuFuncSetAttribute)(Function,
                                          CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

void Program::require(CUresult Result) const {
  if (Result != CUDA_SUCCESS)
    throw Failure(Result == CUDA_ERROR_OUT_OF_MEMORY ? "out-of-memory" : "launch-failed",
                  fmt::format("{} cannot be launched as {} blocks of {} threads with {} bytes of "
                              "dynamic shared memory: {}",
                              Who.Name, toString(Shape.Grid), toString(Shape.Block),
                              Shape.DynamicSharedBytes, describe(Result)));
}

static std::vector<CUlaunchAttribute> attributesOf(const Capsule &Saved) {
  std::vector<CUlaunchAttribute> Attributes;
  if (Saved.Cooperative) {
    Attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    Attributes.back().value.cooperative = 1;
  }
  if (volume(Saved.Cluster) != 0) {
    Attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    Attributes.back().value.clusterDim = {Saved.Cluster[0], Saved.Cluster[1], Saved.Cluster[2]};
  }
  if (const std::optional<CUlaunchAttribute> Window = windowAttribute(Saved))
    Attributes.push_back(*Window);
  return Attributes;
}

void Program::launch() const {
  installVirtualTables();
  std::vector<CUlaunchAttribute> Attributes = attributesOf(*Saved);
  std::vector<void *> Parameters(ParameterOffsets.size());
  std::ranges::transform(ParameterOffsets, Parameters.begin(), [&](size_t Offset) {
    return const_cast<uint8_t *>(Arguments.data()) + Offset;
  });
  const CUlaunchConfig Config{.gridDimX = Shape.Grid[0],
                              .gridDimY = Shape.Grid[1],
                              .gridDimZ = Shape.Grid[2],
                              .blockDimX = Shape.Block[0],
                              .blockDimY = Shape.Block[1],
                              .blockDimZ = Shape.Block[2],
                              .sharedMemBytes = Shape.DynamicSharedBytes,
                              .attrs = Attributes.data(),
                              .numAttrs = static_cast<unsigned>(Attributes.size())};
  require(GPUOPT_CU_UNCHECKED(cuLaunchKernelEx)(&Config, Function, Parameters.data(), nullptr));
}

Resources Program::resources() const { return resourcesOf(Function); }

} // namespace gpuopt::replay
