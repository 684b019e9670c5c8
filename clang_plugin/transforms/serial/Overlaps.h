/// Whether two accesses can reach the same buffer, for edits that move one past the other.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform::serial {

/// What an edit takes for granted of memory.
class Assumptions {
public:
  void addApart(const std::string &Written, const std::string &Other);
  void add(const std::string &What) { Others.insert(What); }
  void add(const Assumptions &More);
  bool empty() const { return Apart.empty() && Others.empty(); }
  void stateIn(Draft &Edit) const;

private:
  std::map<std::string, std::set<std::string>> Apart; ///< By the buffer that is written.
  std::set<std::string> Others;
};

/// True if they have one name, or if the host's code or the replayed launch passes one pointer for
/// both.
bool areOneBuffer(const KernelCode &Kernel, const Address &First, const Address &Second);

/// Follows the pointer parameters of helpers back to what the kernel passes them.
class Overlaps {
public:
  explicit Overlaps(const KernelCode &Kernel);

  /// False unless it goes there for every call of its function.
  bool liesIn(const MemoryAccess &Access, MemorySpace Space) const;
  /// True if they are in different buffers, perhaps by an assumption that is added to Needed.
  bool areApart(const MemoryAccess &Write, const MemoryAccess &Other, Assumptions &Needed) const;
  /// True if no thread of the kernel writes its buffer.
  bool isReadOnly(const MemoryAccess &Access, Assumptions &Needed) const;
  const Effects &ofKernel() const { return Whole; }

private:
  std::vector<Address> originsOf(const MemoryAccess &Access) const;

  const KernelCode &Kernel;
  Effects Whole;
  std::multimap<const Expr *, Address> Origins;
};

} // namespace gpuopt::transform::serial
