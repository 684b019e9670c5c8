/// The kernels and variables that a cubin's ELF symbol table names.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace gpuopt {

struct CubinSymbols {
  std::set<std::string, std::less<>> Kernels;
  /// Its __device__, __constant__ and __managed__ variables.
  std::vector<std::string> Variables;
  /// What it leaves to other relocatable code, and what it offers.
  std::vector<std::string> Undefined, Exported;
  std::vector<std::string> VirtualTables;
  bool UsesHeap = false;        ///< Some function calls malloc or new.
  bool Prints = false;          ///< Some function calls printf.
  bool LaunchesKernels = false; ///< Some kernel launches another.
};

/// True of what the compiler makes, such as a string. Its name may mean other data in another
/// build.
bool isCompilerData(std::string_view Name);

/// Throws Error if Image is not a whole 64-bit ELF file.
CubinSymbols readCubinSymbols(std::string_view Image);

/// Equal for two builds of a kernel whose instructions, constants and shared memory are the same.
/// It does not cover the functions that relocatable code calls. Throws as above.
std::string codeHashOf(std::string_view Image, std::string_view Kernel);

} // namespace gpuopt
