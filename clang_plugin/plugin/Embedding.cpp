#include "clang_plugin/plugin/Embedding.h"

#include "model/Basics.h"
#include "support/Installation.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace gpuopt {
namespace embedded {
extern const std::string_view LoaderBitcode;
} // namespace embedded

/// The first that programs may use, so that it comes before a global object that calls CUDA.
constexpr int ConstructorPriority = 101;

static void linkLoader(Module &Host) {
  auto Loader = parseBitcodeFile({embedded::LoaderBitcode, "loader"}, Host.getContext());
  if (!Loader)
    throw gpuopt::Error(toString(Loader.takeError()));
  if ((*Loader)->getTargetTriple().getArch() != Host.getTargetTriple().getArch())
    throw gpuopt::Error("the recorder is not built for " + Host.getTargetTriple().str());
  (*Loader)->setTargetTriple(Host.getTargetTriple());
  (*Loader)->setDataLayout(Host.getDataLayout());
  // Its module flags could conflict with the user's.
  for (NamedMDNode &Node : make_early_inc_range((*Loader)->named_metadata()))
    Node.eraseFromParent();
  if (Linker::linkModules(Host, std::move(*Loader)))
    throw gpuopt::Error("the recorder's loader cannot be linked");
}

static IRBuilder<> startFunction(Module &Host, StringRef Name) {
  auto *Made =
      Function::createWithDefaultAttr(FunctionType::get(Type::getVoidTy(Host.getContext()), false),
                                      GlobalValue::InternalLinkage, 0, Name, &Host);
  return IRBuilder<>(
      ReturnInst::Create(Host.getContext(), BasicBlock::Create(Host.getContext(), "", Made)));
}

void embedUnits(Module &Host, const std::vector<std::string> &Units) {
  linkLoader(Host);
  Function *Attach = Host.getFunction("gpuoptAttach");
  Function *Detach = Host.getFunction("gpuoptDetach");
  Attach->setLinkage(GlobalValue::InternalLinkage);
  Detach->setLinkage(GlobalValue::InternalLinkage);

  IRBuilder<> AtLoad = startFunction(Host, "gpuopt.load");
  IRBuilder<> AtUnload = startFunction(Host, "gpuopt.unload");
  Value *Installed = AtLoad.CreateGlobalString(recorderPath().string());
  for (const std::string &Bytes : Units) {
    GlobalVariable *Stored = AtLoad.CreateGlobalString(Bytes, "gpuopt.unit", 0, &Host, false);
    Stored->setSection(".gpuopt");
    Stored->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    AtLoad.CreateCall(Attach, {Stored, AtLoad.getInt64(Bytes.size()), Installed});
    AtUnload.CreateCall(Detach, {Stored});
  }
  appendToGlobalCtors(Host, AtLoad.GetInsertBlock()->getParent(), ConstructorPriority);
  appendToGlobalDtors(Host, AtUnload.GetInsertBlock()->getParent(), ConstructorPriority);
}

} // namespace gpuopt
