/// Cuts a PyTorch extension down to its device code. nvcc spends nearly all its time on the headers
/// that only the host's code needs.
#pragma once

#include "toolchain/Drafts.h"
#include "toolchain/Translate.h"

namespace gpuopt {

bool isOfPyTorch(const ScanCommand &Command);

/// Text without those headers and the declarations that need them, and with its lines in place.
std::string withoutHostCode(std::string_view Text);

/// The files that Command reads, as Texts has them, cut down to make the kernel Symbol. Absent if
/// none includes those headers. It goes by words alone, so the result may not compile.
std::optional<Drafts> leanTexts(const ScanCommand &Command, const Drafts &Texts,
                                const std::string &Symbol);

} // namespace gpuopt
