#include "clang_plugin/transforms/serial/Pragmas.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform::serial {

static StringRef textBefore(const Survey &Code, const Span &Bytes) {
  return Code.sources().getBufferData(Bytes.File).take_front(Bytes.Begin);
}

const LoopHintAttr *unrollPragmaOf(const KernelCode &Kernel, const Stmt &Loop) {
  if (const auto *Marked = dyn_cast_or_null<AttributedStmt>(Kernel.parentOf(Loop)))
    for (const Attr *Each : Marked->getAttrs())
      if (const auto *Hint = dyn_cast<LoopHintAttr>(Each))
        return Hint;
  return nullptr;
}

bool hasHiddenPragma(const KernelCode &Kernel, const Stmt &Loop) {
  if (isa<AttributedStmt>(Kernel.parentOf(Loop)))
    return false;
  const Span Start = spanOf(Kernel.survey(), Loop.getBeginLoc());
  for (StringRef Above = textBefore(Kernel.survey(), Start).rtrim();;) {
    const auto [Rest, Line] = Above.rsplit('\n');
    if (!Line.ltrim().starts_with("#") || Line.contains("unroll"))
      return Line.ltrim().starts_with("#");
    Above = Rest.rtrim();
  }
}

bool canTakePragma(const KernelCode &Kernel, const Stmt &Loop) {
  return !Loop.getBeginLoc().isMacroID() && findSpan(Kernel.survey(), Loop.getBeginLoc()) &&
         !isa<AttributedStmt>(Kernel.parentOf(Loop)) && !hasHiddenPragma(Kernel, Loop) &&
         !Kernel.isShared(*Kernel.functionOf(Loop));
}

void addUnrollPragma(const KernelCode &Kernel, Draft &Edit, const Stmt &Loop,
                     const std::string &Count) {
  const Span Start = spanOf(Kernel.survey(), Loop.getBeginLoc()).start();
  const StringRef Before = textBefore(Kernel.survey(), Start);
  const StringRef Indent = Before.drop_front(Before.rfind('\n') + 1);
  const std::string Pragma = "#pragma unroll" + (Count.empty() ? "" : " " + Count) + "\n";
  if (!Indent.trim().empty())
    return Edit.replace(Start, "\n" + Pragma);
  // At the margin, so that the loop's own line is not laid out anew.
  const unsigned Margin = Start.Begin - Indent.size();
  Edit.replace(Span{Start.File, Margin, Margin}, Pragma);
}

} // namespace gpuopt::transform::serial
