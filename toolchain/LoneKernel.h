/// Empties the other kernels of a file, on which a compiler may spend most of its time.
#pragma once

#include "toolchain/Drafts.h"
#include "toolchain/Translate.h"

namespace gpuopt {

struct EmptiedText {
  std::string Text;
  bool DefinesKept = false;
};

/// Text with an empty body for each kernel that is not called Kept, and with its lines in place.
EmptiedText withoutOtherKernels(std::string_view Text, std::string_view Kept);

/// The same for all the files that Command reads, as Texts has them. An empty Symbol keeps no
/// kernel. Absent if there is no other, or if Symbol's is not found, as when a macro defines it.
std::optional<Drafts> textsOfLoneKernel(const ScanCommand &Command, const Drafts &Texts,
                                        const std::string &Symbol);

} // namespace gpuopt
