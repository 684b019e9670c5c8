#include "clang_plugin/facts/Toolchain.h"

#include "support/Installation.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace gpuopt {

void checkBitcode(llvm::Error Failure) {
  if (Failure)
    throw gpuopt::Error("the bitcode cannot be used: " + toString(std::move(Failure)));
}

static PipelineTuningOptions tuningFor(unsigned OptLevel) {
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = OptLevel > 1;
  Tuning.LoopVectorization = Tuning.SLPVectorization = OptLevel > 1;
  return Tuning;
}

struct Toolchain::Managers {
  Managers(TargetMachine &Machine, unsigned OptLevel) : Builder(&Machine, tuningFor(OptLevel)) {
    Builder.registerModuleAnalyses(OfModule);
    Builder.registerCGSCCAnalyses(OfCallGraph);
    Builder.registerFunctionAnalyses(OfFunction);
    Builder.registerLoopAnalyses(OfLoop);
    Builder.crossRegisterProxies(OfLoop, OfFunction, OfCallGraph, OfModule);
  }

  PassBuilder Builder;
  LoopAnalysisManager OfLoop;
  FunctionAnalysisManager OfFunction;
  CGSCCAnalysisManager OfCallGraph;
  ModuleAnalysisManager OfModule;
};

Toolchain::Toolchain(Unit TheSource) : Source(std::move(TheSource)) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  checkBitcode(getLazyBitcodeModule({Source.Bitcode, header().Source}, Context).moveInto(Code));
  std::string Problem;
  const Target *Ptx = TargetRegistry::lookupTarget(Code->getTargetTriple(), Problem);
  if (!Ptx)
    throw gpuopt::Error(Problem);
  TargetOptions Options;
  Options.AllowFPOpFusion = header().FuseMultiplyAdd ? FPOpFusion::Fast : FPOpFusion::Standard;
  Options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
  Machine.reset(Ptx->createTargetMachine(
      Code->getTargetTriple(), header().Architecture, header().Features, Options, std::nullopt,
      std::nullopt, CodeGenOpt::getLevel(std::min(header().OptLevel, 3U)).value()));
  Passes = std::make_unique<Managers>(*Machine, header().OptLevel);
}

Toolchain::~Toolchain() = default;

FunctionAnalysisManager &Toolchain::analyses() { return Passes->OfFunction; }

Function &Toolchain::load(Function &Function) {
  checkBitcode(Function.materialize());
  return Function;
}

void Toolchain::run(Function &Function, StringRef Pipeline) {
  FunctionPassManager Manager;
  checkBitcode(Passes->Builder.parsePassPipeline(Manager, Pipeline));
  forget(Function);
  Manager.run(Function, analyses());
}

void Toolchain::forget(Function &Function) { analyses().clear(Function, Function.getName()); }

void Toolchain::keepOnly(Function &Kernel) {
  checkBitcode(Code->materializeAll());
  removeFromUsedLists(*Code,
                      [](Constant *Used) { return isa<Function>(Used->stripPointerCasts()); });
  for (Function &Other : *Code) {
    if (Other.isDeclaration())
      continue;
    Other.setLinkage(&Other == &Kernel ? GlobalValue::ExternalLinkage
                                       : GlobalValue::InternalLinkage);
    Other.setComdat(nullptr);
  }
}

/// A rewrite may call a function that the user's kernels did not.
void Toolchain::linkLibdevice() {
  if (none_of(*Code,
              [](Function &F) { return F.isDeclaration() && F.getName().starts_with("__nv_"); }))
    return;
  const std::optional<Path> File = findInToolkit("nvvm/libdevice/libdevice.10.bc");
  if (!File)
    throw gpuopt::Error("the CUDA toolkit's libdevice was not found. Set CUDA_HOME.");
  const std::string Bitcode = readFile(*File);
  std::unique_ptr<Module> Library;
  checkBitcode(getLazyBitcodeModule({Bitcode, "libdevice"}, Context).moveInto(Library));
  Library->setTargetTriple(Code->getTargetTriple());
  Library->setDataLayout(Code->getDataLayout());
  Linker::linkModules(*Code, std::move(Library), Linker::LinkOnlyNeeded,
                      [](Module &Linked, const StringSet<> &Added) {
                        internalizeModule(Linked, [&](const GlobalValue &Value) {
                          return !Added.contains(Value.getName());
                        });
                      });
}

/// libdevice asks for these rules through __nvvm_reflect, which LLVM would answer its own way.
void Toolchain::applyFloatRules() {
  for (Function &Each : *Code) {
    for (Instruction &Step : make_early_inc_range(instructions(Each))) {
      if (Step.getOpcode() == Instruction::FDiv && Step.getType()->isFloatTy() &&
          header().PreciseDivision == false)
        Step.setHasApproxFunc(true);
      auto *Call = dyn_cast<CallInst>(&Step);
      StringRef Question;
      if (!Call || !Call->getCalledFunction() ||
          !Call->getCalledFunction()->getName().contains("nvvm_reflect") ||
          !getConstantStringInfo(Call->getArgOperand(0)->stripPointerCasts(), Question))
        continue;
      const std::optional<bool> Answer = Question == "__CUDA_PREC_SQRT"  ? header().PreciseSqrt
                                         : Question == "__CUDA_PREC_DIV" ? header().PreciseDivision
                                                                         : std::nullopt;
      if (Answer) {
        Call->replaceAllUsesWith(ConstantInt::get(Call->getType(), *Answer));
        Call->eraseFromParent();
      }
    }
  }
}

std::string Toolchain::compile(Function &Kernel, function_ref<void()> Finish) {
  keepOnly(Kernel);
  linkLibdevice();
  applyFloatRules();
  std::string Problem;
  if (raw_string_ostream Stream(Problem); verifyModule(*Code, &Stream))
    throw gpuopt::Error("the twin is not valid IR: " + Problem);

  Passes = std::make_unique<Managers>(*Machine, header().OptLevel);
  const std::array Levels{OptimizationLevel::O0, OptimizationLevel::O1, OptimizationLevel::O2,
                          OptimizationLevel::O3};
  ModulePassManager Pipeline;
  checkBitcode(Passes->Builder.parsePassPipeline(Pipeline, "globaldce"));
  Pipeline.addPass(
      Passes->Builder.buildPerModuleDefaultPipeline(Levels.at(std::min(header().OptLevel, 3U))));
  Pipeline.run(*Code, Passes->OfModule);
  Finish();

  SmallString<0> Ptx;
  raw_svector_ostream Stream(Ptx);
  legacy::PassManager Backend;
  Backend.add(new TargetLibraryInfoWrapperPass(Code->getTargetTriple()));
  Machine->addPassesToEmitFile(Backend, Stream, nullptr, CodeGenFileType::AssemblyFile);
  Backend.run(*Code);
  return std::string(Ptx);
}

} // namespace gpuopt
