/// Where the accesses of a kernel lie, in the terms that decide whether they can be made wide.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/merging/Text.h"

namespace gpuopt::transform::packing {
using namespace merging;

/// The most that one instruction moves.
constexpr int64_t WidestBytes = 16;

/// An access to global memory that is written in the kernel's own text.
struct Element {
  const MemoryAccess *Access = nullptr;
  const Expr *Place = nullptr; ///< The lvalue, also inside a call of __ldg.
  Polynomial OffsetBytes;      ///< A pointer that has been moved is one of its symbols.
  int64_t Bytes = 0;

  const std::string &buffer() const { return Access->At.Name; }
  /// In bytes, if it lies a fixed distance after Other.
  std::optional<int64_t> distanceFrom(const Element &Other) const;
};

/// Absent for one that is atomic, volatile, in a helper or a macro, or at an unknown address.
std::optional<Element> elementOf(const KernelCode &Kernel, const MemoryAccess &Access);

/// True if the address is a multiple of Width for every thread of the replayed launch, or without a
/// run, if it would be for round sizes. This only chooses: the edit tests each address.
bool looksAligned(const KernelCode &Kernel, const Element &First, const Polynomial &OffsetBytes,
                  int64_t Width);
/// True if the kernel already reaches the buffer of Each through a wider type.
bool isWidened(const KernelCode &Kernel, const Effects &Whole, const Element &Each);

/// False if they are in one buffer, or overlapped in the replayed launch. Otherwise adds to Assumed
/// what the source does not prove.
bool canAssumeApart(const KernelCode &Kernel, const Address &First, const Address &Second,
                    std::vector<std::string> &Assumed);

} // namespace gpuopt::transform::packing
