#include "toolchain/Rebuild.h"

#include "support/Stop.h"
#include "support/Symbols.h"
#include "toolchain/DeviceLink.h"

namespace gpuopt {

Rebuild::Rebuild(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools)
    : Tools(Tools) {
  const bool ByNvcc = Command.Compiler == "nvcc";
  UnitFile =
      ByNvcc
          ? Tools.scan(Builds.requestOf(Command))
          : inBackground([Command, &Builds, &Tools] { return linkedUnit(Command, Builds, Tools); });
  if (ByNvcc)
    CubinFile =
        inBackground([Command, &Builds, &Tools] { return linkedCubin(Command, Builds, Tools); });
}

const UnitHeader &Rebuild::header() {
  if (!Header)
    Header = unpackUnitHeader(readFile(UnitFile.get()), "the edited file's unit");
  return *Header;
}

const CubinSymbols &Rebuild::cubin() {
  if (!InCubin)
    InCubin = readCubinSymbols(readFile(CubinFile.get()));
  return *InCubin;
}

std::vector<std::string> Rebuild::symbols() {
  if (CubinFile.valid())
    return {cubin().Kernels.begin(), cubin().Kernels.end()};
  std::vector<std::string> All;
  for (const KernelSource &Each : header().Kernels)
    All.push_back(Each.Symbol);
  return All;
}

const KernelSource *Rebuild::sourceOf(const std::string &Symbol) {
  try {
    for (const KernelSource &Each : header().Kernels)
      if (portableName(Each.Symbol) == portableName(Symbol))
        return &Each;
  } catch (const Error &) { // Then the launch is the recorded one, or the one that is given.
  }
  return nullptr;
}

BuiltTwin Rebuild::image(const std::string &Symbol, const LaunchShape &Launch,
                         const Capsule &Input) {
  if (CubinFile.valid())
    return {.Image = {CubinFile.get(), Symbol, Launch}, .Variables = cubin().Variables};
  return twin(Symbol, Launch, Input);
}

BuiltTwin Rebuild::twin(const std::string &Symbol, const LaunchShape &Launch,
                        const Capsule &Input) {
  return Tools.twin({UnitFile.get(), Symbol, Launch, Input.Arguments}).get();
}

} // namespace gpuopt
