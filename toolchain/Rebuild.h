/// The kernels of one edited source, compiled again as the program's build would.
#pragma once

#include "model/Capsule.h"
#include "support/Cubin.h"
#include "toolchain/Compilations.h"

namespace gpuopt {

class Rebuild {
public:
  /// Starts the compilers, and returns at once. Builds must outlive this object.
  Rebuild(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools);

  /// These wait, and throw Error if the source does not compile.
  std::vector<std::string> symbols();
  BuiltTwin image(const std::string &Symbol, const LaunchShape &Launch, const Capsule &Input);
  /// Clang's copy, whichever compiler built the program. Its PTX lies beside its file.
  BuiltTwin twin(const std::string &Symbol, const LaunchShape &Launch, const Capsule &Input);
  /// Null if only nvcc can read the file.
  const KernelSource *sourceOf(const std::string &Symbol);

private:
  Compiler &Tools;
  std::shared_future<Path> UnitFile;
  std::optional<UnitHeader> Header;
  /// For a program that nvcc built, since each compiler makes its own code.
  std::shared_future<Path> CubinFile;
  std::optional<CubinSymbols> InCubin;

  const UnitHeader &header();
  const CubinSymbols &cubin();
};

} // namespace gpuopt
