#include "runtime/replay/Tools.h"

#include "runtime/cuda/DeviceInfo.h"
#include "runtime/replay/Failure.h"

#include <algorithm>
#include <atomic>
#include <fstream>

namespace gpuopt::embedded {
extern const std::string_view ToolsSm75;
} // namespace gpuopt::embedded

namespace gpuopt::replay {
using kernels::BlockThreads;
using kernels::Format;

/// Staging has two halves: one is read from the file while the other is on its way to the device.
constexpr uint64_t HalfStagingBytes = uint64_t{4} << 20;

Tools::Tools(const Gpu &Card)
    : ResidentBlocks(Card.Info.Multiprocessors * Card.Info.ThreadsPerMultiprocessor / BlockThreads),
      OptInSharedBytes(
          deviceAttribute(Card.Handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      Code(loadModule(embedded::ToolsSm75, "gpuopt's kernels, which need sm_75 or later")),
      Digest(functionIn(Code, "digest")), DigestUnordered(functionIn(Code, "digestUnordered")),
      Survey(functionIn(Code, "survey")), Compare(functionIn(Code, "compare")),
      NoteMoves(functionIn(Code, "noteMoves")), Change(functionIn(Code, "change")),
      FillGuard(functionIn(Code, "fillGuard")), InspectGuard(functionIn(Code, "inspectGuard")),
      SoilShared(functionIn(Code, "soilShared")), Transpose(functionIn(Code, "transpose")),
      Gate(functionIn(Code, "gate")), Nothing(functionIn(Code, "nothing")),
      Scratch(std::max(3 * Card.Info.L2Bytes, uint64_t{16} << 20)),
      Staging(makePinned(2 * HalfStagingBytes)), Opened(makePinned(sizeof Ticket)) {
  GPUOPT_CU(cuFuncSetAttribute)(SoilShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                static_cast<int>(OptInSharedBytes));
  openGate();
}

unsigned Tools::blocksFor(uint64_t Items) const {
  return std::min<uint64_t>((Items / BlockThreads) + 1, ResidentBlocks);
}

void Tools::upload(CUdeviceptr To, const Path &File, uint64_t Offset, uint64_t Bytes) {
  std::ifstream Stream(File, std::ios::binary);
  Stream.seekg(static_cast<std::streamoff>(Offset));
  for (uint64_t Done = 0; Done < Bytes; Done += HalfStagingBytes) {
    char *Half = static_cast<char *>(Staging.get()) + (Done % (2 * HalfStagingBytes));
    const uint64_t Piece = std::min(HalfStagingBytes, Bytes - Done);
    Stream.read(Half, static_cast<std::streamsize>(Piece));
    finish();
    if (!Stream)
      throw Failure("damaged-capsule", "cannot read all of " + File.string());
    GPUOPT_CU(cuMemcpyHtoDAsync)(To + Done, Half, Piece, nullptr);
  }
  finish();
}

void Tools::digest(CUdeviceptr Data, uint64_t Bytes, CUdeviceptr Result) const {
  launch(Digest, blocksFor(Bytes / 8), BlockThreads, Data, Bytes, Result);
}

void Tools::digestUnordered(CUdeviceptr Data, uint64_t Bytes, CUdeviceptr Result) const {
  launch(DigestUnordered, blocksFor(Bytes / 8), BlockThreads, Data, Bytes, Result);
}

void Tools::survey(CUdeviceptr After, CUdeviceptr Before, uint64_t Bytes, Format Holds,
                   CUdeviceptr Result) const {
  launch(Survey, blocksFor(Bytes / 8), BlockThreads, After, Before, Bytes, Holds, Result);
}

void Tools::compare(CUdeviceptr Actual, CUdeviceptr Expected, uint64_t Bytes, uint64_t Offset,
                    CUdeviceptr Moves, const kernels::Yardstick &Allowed,
                    CUdeviceptr Result) const {
  launch(Compare, blocksFor(Bytes / 8), BlockThreads, Actual, Expected, Bytes, Offset, Moves,
         Allowed, Result);
}

void Tools::noteMoves(CUdeviceptr Actual, CUdeviceptr Expected, uint64_t Bytes, uint64_t Offset,
                      CUdeviceptr Moves, Format Holds) const {
  launch(NoteMoves, blocksFor(Bytes / 8), BlockThreads, Actual, Expected, Bytes, Offset, Moves,
         Holds);
}

void Tools::change(CUdeviceptr Data, uint64_t Bytes, Format Holds, kernels::Change How,
                   double Amount, uint64_t Seed) const {
  launch(Change, blocksFor(Bytes / 8), BlockThreads, Data, Bytes, Holds, How, Amount, Seed);
}

void Tools::fillGuard(CUdeviceptr Data, uint64_t Bytes, uint32_t Pattern) const {
  launch(FillGuard, blocksFor(Bytes), BlockThreads, Data, Bytes, Pattern);
}

void Tools::inspectGuard(CUdeviceptr Data, uint64_t Bytes, uint32_t Pattern,
                         CUdeviceptr Result) const {
  launch(InspectGuard, blocksFor(Bytes / 4), BlockThreads, Data, Bytes, Pattern, Result);
}

void Tools::soilShared(uint32_t Pattern) const {
  uint32_t Words = OptInSharedBytes / sizeof Pattern;
  std::array<void *, 2> Arguments{&Words, &Pattern};
  GPUOPT_CU(cuLaunchKernel)(SoilShared, ResidentBlocks, 1, 1, BlockThreads, 1, 1, OptInSharedBytes,
                            nullptr, Arguments.data(), nullptr);
}

void Tools::transpose(CUdeviceptr Data, uint64_t Rows, uint64_t Columns,
                      unsigned ElementBytes) const {
  const uint64_t Bytes = Rows * Columns * ElementBytes;
  std::optional<DeviceMemory> Larger;
  const CUdeviceptr Copy = (Bytes <= Scratch.bytes() ? Scratch : Larger.emplace(Bytes)).address();
  finish([&] {
    GPUOPT_CU(cuMemcpyDtoDAsync)(Copy, Data, Bytes, nullptr);
    launch(Transpose, blocksFor(Rows * Columns), BlockThreads, Data, Copy, Rows, Columns,
           ElementBytes);
  });
}

void Tools::flushCache() const { digest(Scratch.address(), Scratch.bytes(), Discarded.at(0)); }

void Tools::shutGate(Seconds Limit) {
  launch(Gate, 1, 1, Opened.get(), ++Ticket, static_cast<uint64_t>(Limit.count() * 1e9));
}

void Tools::openGate() { std::atomic_ref(*static_cast<uint64_t *>(Opened.get())).store(Ticket); }

void Tools::launchNothing() const { launch(Nothing, 1, 1); }

std::string download(CUdeviceptr From, uint64_t Bytes) {
  std::string Content(Bytes, '\0');
  finish([&] { GPUOPT_CU(cuMemcpyDtoH)(Content.data(), From, Bytes); });
  return Content;
}

} // namespace gpuopt::replay
