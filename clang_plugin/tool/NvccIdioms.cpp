#include "clang_plugin/tool/NvccIdioms.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace gpuopt {

static void makeDynamic(GlobalVariable &Variable) {
  Module &Code = *Variable.getParent();
  auto *Bytes = new GlobalVariable(Code, ArrayType::get(Type::getInt8Ty(Code.getContext()), 0),
                                   false, GlobalValue::ExternalLinkage, nullptr, "", &Variable,
                                   GlobalValue::NotThreadLocal, Variable.getAddressSpace());
  Bytes->setAlignment(Variable.getAlign());
  Bytes->takeName(&Variable);
  Variable.replaceAllUsesWith(Bytes);
  Variable.eraseFromParent();
}

void defineSharedVariables(Module &Code) {
  for (GlobalVariable &Variable : make_early_inc_range(Code.globals())) {
    Type *Held = Variable.getValueType();
    if (Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED || !Variable.isDeclaration())
      continue;
    if (Variable.hasExternalWeakLinkage()) {
      Variable.setLinkage(GlobalValue::InternalLinkage);
      Variable.setInitializer(UndefValue::get(Held));
    } else if (!Held->isArrayTy() || Held->getArrayNumElements() != 0) {
      makeDynamic(Variable);
    }
  }
}

static void pasteStrings(CallInst &Call, const InlineAsm &Old) {
  std::string Text(Old.getAsmString());
  const InlineAsm::ConstraintInfoVector Operands = Old.ParseConstraints();
  for (unsigned Number = 0, Argument = 0; Number < Operands.size(); ++Number) {
    if (!Operands[Number].hasArg())
      continue;
    Use &Given = Call.getArgOperandUse(Argument++);
    StringRef Pasted;
    if (!is_contained(Operands[Number].Codes, "X") ||
        !getConstantStringInfo(Given->stripPointerCasts(), Pasted))
      continue;
    const Regex Reference("\\$" + std::to_string(Number) + "([^0-9]|$)");
    while (!Pasted.contains('$') && Reference.match(Text))
      Text = Reference.sub(Pasted.str() + "\\1", Text);
    Given.set(Constant::getNullValue(Given->getType()));
  }
  Call.setCalledOperand(
      InlineAsm::get(Old.getFunctionType(), Text, Old.getConstraintString(), Old.hasSideEffects()));
}

void pasteAssemblyStrings(Module &Code) {
  for (Function &Body : Code)
    for (Instruction &Step : instructions(Body))
      if (auto *Call = dyn_cast<CallInst>(&Step); Call && Call->isInlineAsm())
        if (const auto &Old = *cast<InlineAsm>(Call->getCalledOperand());
            Old.getConstraintString().contains('X'))
          pasteStrings(*Call, Old);
}

} // namespace gpuopt
