/// The functions that wide accesses add to the user's file. Each call here declares one, unless
/// the file has it, and returns its name.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform::packing {

/// `Pack<T, N>`, whose `items` are N elements.
std::string needPack(const KernelCode &Kernel, Draft &Edit);
/// `canPack<N>(address)`, and `loadPack<N>(address)` and `storePack(address, pack)` for where that
/// holds.
std::string needCanPack(const KernelCode &Kernel, Draft &Edit);
/// `packLead<N>(address)`: how many elements come before the next pack.
std::string needPackLead(const KernelCode &Kernel, Draft &Edit);
std::string needLoadPack(const KernelCode &Kernel, Draft &Edit);
std::string needStorePack(const KernelCode &Kernel, Draft &Edit);
/// `loadWide<S>(address)` and `storeWide(address, value)`, for a struct or a pack at any alignment.
std::string needLoadWide(const KernelCode &Kernel, Draft &Edit);
std::string needStoreWide(const KernelCode &Kernel, Draft &Edit);

} // namespace gpuopt::transform::packing
