/// How a kernel's indices and arguments are tied to the size of its blocks.
#pragma once

#include "model/Replay.h"
#include "rules/KernelView.h"

namespace gpuopt {

/// An integer argument that the host must have worked out from the block's size.
struct BlockArgument {
  enum class Meaning : uint8_t {
    Threads, ///< The step of a loop that deals out work to the block's threads.
    Items,   ///< Items of work to a block, each done by a group of its threads.
    Turns,   ///< The bound of a loop that advances by one block's width.
  };
  IntegerArgument Which;
  int64_t Value = 0;
  Meaning Counts = Meaning::Threads;
};

std::vector<BlockArgument> argumentsTiedToBlock(const KernelView &Kernel, unsigned Axis);

/// Its value for blocks of New threads in place of Old, if that is a whole number.
std::optional<ArgumentValue> rescaled(const BlockArgument &Tied, unsigned Old, unsigned New);

/// How many neighbours along the axis share an item of work, as in `threadIdx.x / points`.
unsigned threadsPerItem(const KernelView &Kernel, unsigned Axis);

/// True if the kernel multiplies a block's number by the block's size, or by a part of it.
bool tilesByBlock(const Facts &Known, unsigned Axis);

} // namespace gpuopt
