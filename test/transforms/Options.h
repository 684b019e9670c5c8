/// The command line of try-transform. TryTransform.cpp describes it.
#pragma once

#include "model/Transform.h"
#include "support/Files.h"

namespace gpuopt::test {

/// The arguments of a test's `run` functions.
struct Size {
  int N = 0, M = 0;
};

struct Options {
  Path File;
  std::vector<std::string> Flags;
  std::vector<Path> Others;
  std::string Transform;
  std::vector<std::string> Then;
  std::vector<std::string> Kernels;
  std::string Parameters;
  std::vector<Lead> Leads;
  std::map<std::string, std::vector<std::string>> Constants;
  std::optional<Observed> Seen;
  std::string Bound;
  std::optional<Path> Write, Against;
  bool Runs = false, IsLight = false, IsUnseen = false, ShowsDiffs = true;
  std::vector<Size> Sizes{{70, 45}, {1, 1}, {33, 7}, {5, 130}, {64, 64}};
  std::optional<Size> ObservedSize;
};

/// Throws Error.
Options readOptions(const std::vector<std::string> &Words);

} // namespace gpuopt::test
