#include "clang_plugin/transforms/packing/Helpers.h"

namespace gpuopt::transform::packing {

std::string needPack(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "Pack", R"(
// N neighbouring elements, aligned so that they move in as few accesses as can be.
template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) @ {
  T items[N];
};)");
}

std::string needCanPack(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "canPack",
                         fmt::format(R"(
template <int N, typename T> __device__ bool @(const T *first) {{
  return reinterpret_cast<size_t>(first) % alignof({}<T, N>) == 0;
}})",
                                     needPack(Kernel, Edit)));
}

std::string needPackLead(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "packLead", R"(
// How many elements come before the first that starts a pack.
template <int N, typename T> __device__ int @(const T *first) {
return (N - reinterpret_cast<size_t>(first) / sizeof(T) % N) % N;
})");
}

std::string needLoadPack(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "loadPack",
                         fmt::format(R"(
template <int N, typename T> __device__ {0}<T, N> @(const T *first) {{
  return *reinterpret_cast<const {0}<T, N> *>(first);
}})",
                                     needPack(Kernel, Edit)));
}

std::string needStorePack(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "storePack",
                         fmt::format(R"(
template <int N, typename T> __device__ void @(T *first, const {0}<T, N> &pack) {{
  *reinterpret_cast<{0}<T, N> *>(first) = pack;
}})",
                                     needPack(Kernel, Edit)));
}

std::string needLoadWide(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "loadWide", R"(
// Reads a struct 8 or 16 bytes at a time where its address allows that.
template <typename S, typename T> __device__ S @(const T *first) {
  struct alignas(sizeof(S) % 16 == 0 ? 16 : sizeof(S) % 8 == 0 ? 8 : alignof(S)) Wide {
    S value;
  };
  S value;
  if (reinterpret_cast<size_t>(first) % alignof(Wide) == 0) {
    const Wide wide = *reinterpret_cast<const Wide *>(first);
    value = wide.value;
  } else {
    memcpy(&value, first, sizeof(S));
  }
  return value;
})");
}

/// If both branches stored the same type, the compiler would merge them into the narrow one.
std::string needStoreWide(const KernelCode &Kernel, Draft &Edit) {
  return Edit.needHelper(Kernel, "storeWide", R"(
// Writes a struct 8 or 16 bytes at a time where its address allows that.
template <typename S, typename T> __device__ void @(T *first, const S &value) {
  struct alignas(sizeof(S) % 16 == 0 ? 16 : sizeof(S) % 8 == 0 ? 8 : alignof(S)) Wide {
    S value;
  };
  if (reinterpret_cast<size_t>(first) % alignof(Wide) == 0)
    *reinterpret_cast<Wide *>(first) = Wide{value};
  else
    memcpy(first, &value, sizeof(S));
})");
}

} // namespace gpuopt::transform::packing
