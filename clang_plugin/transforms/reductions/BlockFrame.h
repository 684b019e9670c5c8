/// Puts code that all threads of a block run together round a kernel's body.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

class BlockFrame {
public:
  /// With Strides, a limited number of blocks is launched, and each takes many of the old ones.
  /// Throws Refusal if not all threads can be brought to the kernel's end.
  BlockFrame(const KernelCode &Kernel, Draft &Edit, bool Strides);

  /// False if the kernel already strides, cannot, or was seen with few blocks.
  static bool mayStride(const KernelCode &Kernel);
  /// True if Value can be computed after the body, and is then what it was within it.
  static bool holdsAtEnd(const KernelCode &Kernel, const Expr &Value, bool Strides);

  /// Of a part of the body, for use within the body.
  std::string textOf(const Expr &Value) const { return Text.text(Value); }
  void replace(const Span &Bytes, const std::string &New);
  void finish(const std::string &Prologue, const std::string &Epilogue);

private:
  const KernelCode &Kernel;
  Draft &Edit;
  Copy Text;
  std::map<Span, std::string> Changes;
  std::string LoopHead; ///< Empty unless it strides.
};

} // namespace gpuopt::transform
