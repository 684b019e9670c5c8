#include "clang_plugin/facts/FlatKernel.h"

#include "clang_plugin/facts/Instructions.h"
#include "clang_plugin/facts/Unread.h"
#include "clang_plugin/frontend/LineInfo.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace gpuopt {
namespace {

constexpr size_t MostInstructions = 200'000;
constexpr uint64_t LargestSplitCopy = 128;

/// None of these moves an access or unrolls a loop, so sites stay where the user wrote them.
constexpr const char *Tidy =
    "sroa<preserve-cfg>,early-cse<memssa>,instsimplify,"
    "simplifycfg<no-speculate-blocks;no-simplify-cond-branch;bonus-inst-threshold=0>,adce";

Function &kernelNamed(Toolchain &Tools, const std::string &Symbol) {
  Function *Found = Tools.module().getFunction(Symbol);
  if (!Found || Found->isDeclaration())
    throw gpuopt::Error("the unit has no kernel " + Symbol);
  if (Found->hasFnAttribute(UnreadAttribute))
    throw gpuopt::Error(Found->getFnAttribute(UnreadAttribute).getValueAsString().str());
  return Tools.load(*Found);
}

/// -O0 marks every function so, which says nothing of what the user wants.
void allowOptimising(Function &Body) {
  if (!Body.hasOptNone())
    return;
  Body.removeFnAttr(Attribute::OptimizeNone);
  Body.removeFnAttr(Attribute::NoInline);
}

/// Turns the copy of a small struct into the loads and stores that the back end would make of it.
void splitCopy(MemCpyInst &Copy) {
  const auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (!Length || Length->isZero() || Length->getZExtValue() > LargestSplitCopy || Copy.isVolatile())
    return;
  const uint64_t Bytes = Length->getZExtValue();
  const Align Piece = commonAlignment(
      std::min({Copy.getDestAlign().valueOrOne(), Copy.getSourceAlign().valueOrOne(), Align(16)}),
      Bytes);
  IRBuilder<> Build(&Copy);
  Type *PieceType = Piece > 8 ? static_cast<Type *>(FixedVectorType::get(Build.getInt32Ty(), 4))
                              : Build.getIntNTy(8 * Piece.value());
  std::vector<Value *> Pieces;
  for (uint64_t At = 0; At < Bytes; At += Piece.value())
    Pieces.push_back(Build.CreateAlignedLoad(
        PieceType, Build.CreateInBoundsPtrAdd(Copy.getRawSource(), Build.getInt64(At)), Piece));
  for (const auto &[Index, Loaded] : enumerate(Pieces))
    Build.CreateAlignedStore(
        Loaded,
        Build.CreateInBoundsPtrAdd(Copy.getRawDest(), Build.getInt64(Index * Piece.value())),
        Piece);
  Copy.eraseFromParent();
}

/// Collects the loads of a struct parameter. False if it may also be written.
bool collectLoads(Value &Address, std::vector<LoadInst *> &Loads) {
  return all_of(Address.users(), [&](User *Use) {
    if (auto *Load = dyn_cast<LoadInst>(Use))
      return Loads.push_back(Load), true;
    if (auto *Copy = dyn_cast<MemCpyInst>(Use))
      return Copy->getRawDest() != &Address;
    return isa<GetElementPtrInst>(Use) && collectLoads(*Use, Loads);
  });
}

} // namespace

FlatKernel::FlatKernel(Toolchain &Tools, const KernelSource &Source, OutOfLine Calls)
    : Tools(Tools), Source(Source), Calls(Calls), Function(kernelNamed(Tools, Source.Symbol)) {
  allowOptimising(Function);
  flatten();
}

void FlatKernel::flatten() {
  Tools.run(Function, Tidy);
  // Inlining turns a function pointer that was passed down, as to a reduction, into a known callee.
  if (const bool MetIndirectCall = inlineCalls(); MetIndirectCall) {
    Tools.run(Function, Tidy);
    inlineCalls();
  }
  Tools.run(Function, Tidy);
  Tools.run(Function, Tidy);
  for (Instruction &Step : make_early_inc_range(instructions(Function))) {
    if (auto *Copy = dyn_cast<MemCpyInst>(&Step))
      splitCopy(*Copy);
    else if (specialRegisterOf(Step)) // Its range came from launch bounds that a fix may change.
      cast<CallInst>(Step).removeRetAttr(Attribute::Range);
  }
  hoistPrologue();
  Tools.run(Function, "early-cse<memssa>,adce,loop-simplify");
  number();
}

bool FlatKernel::inlineCalls() {
  bool MetIndirectCall = false;
  // Each call, with the functions that it was inlined through.
  std::vector<std::pair<CallBase *, std::vector<llvm::Function *>>> Open;
  for (Instruction &Step : instructions(Function))
    if (auto *Call = dyn_cast<CallBase>(&Step))
      Open.push_back({Call, {&Function}});
  size_t Size = Function.getInstructionCount();
  while (!Open.empty()) {
    auto [Call, Through] = std::move(Open.back());
    Open.pop_back();
    MetIndirectCall |= Call->isIndirectCall();
    llvm::Function *Callee = Call->getCalledFunction();
    if (!Callee || Callee->isDeclaration() || isMathCall(*Call) || is_contained(Through, Callee))
      continue;
    if (Callee->isMaterializable()) {
      allowOptimising(Tools.load(*Callee));
      Tools.run(*Callee, "sroa<preserve-cfg>");
    }
    // A function that is kept out of line is often large, and must not make its caller too large
    // to analyse. A library's is not the user's to mend.
    if (Callee->hasFnAttribute(Attribute::NoInline) &&
        (Calls == OutOfLine::Kept || Size > MostInstructions / 10 || !Callee->getSubprogram() ||
         is_contained(Tools.header().SystemFiles,
                      pathOf(*Callee->getSubprogram()->getFile(), Tools.header()))))
      continue;
    Size += Callee->getInstructionCount();
    if (Size > MostInstructions)
      throw gpuopt::Error(Source.Name + " is too large to analyse: it has over " +
                          std::to_string(MostInstructions) + " instructions when inlined");
    InlineFunctionInfo Inlined;
    if (!InlineFunction(*Call, Inlined, /*MergeAttributes=*/true).isSuccess())
      continue;
    Through.push_back(Callee);
    for (CallBase *Inner : Inlined.InlinedCallSites)
      Open.emplace_back(Inner, Through);
  }
  return MetIndirectCall;
}

/// Puts local variables first, and then one load for each member of a struct parameter, so that a
/// member is as much a single value as a parameter is.
void FlatKernel::hoistPrologue() {
  BasicBlock &Entry = Function.getEntryBlock();
  for (Instruction &Step : make_early_inc_range(Entry))
    if (auto *Local = dyn_cast<AllocaInst>(&Step);
        Local && Local->isStaticAlloca() && Local != &Entry.front())
      Local->moveBefore(Entry.begin());
  for (Argument &Input : Function.args()) {
    std::vector<LoadInst *> Loads;
    if (!Input.hasByValAttr() || !collectLoads(Input, Loads))
      continue;
    for (LoadInst *Load : Loads) {
      APInt Offset(64, 0);
      if (Load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout(), Offset, true) !=
          &Input)
        continue;
      IRBuilder<> Build(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
      Load->replaceAllUsesWith(Build.CreateAlignedLoad(
          Load->getType(), Build.CreateInBoundsPtrAdd(&Input, Build.getInt(Offset)),
          Load->getAlign()));
      Load->eraseFromParent();
    }
  }
}

void FlatKernel::number() {
  Sites.clear();
  Ids.clear();
  for (Instruction &Step : instructions(Function)) {
    Ids[&Step] = Sites.size();
    Sites.emplace_back(&Step);
  }
}

Instruction *FlatKernel::at(SiteId Id) const {
  return Id < Sites.size() ? cast_or_null<Instruction>(Sites[Id]) : nullptr;
}

Location FlatKernel::locate(const Instruction &Step) const {
  for (const DILocation *Frame = Step.getDebugLoc(); Frame; Frame = Frame->getInlinedAt()) {
    auto [File, IsNew] = UserFiles.try_emplace(Frame->getFile());
    if (IsNew)
      if (std::string Name = pathOf(*Frame->getFile(), Tools.header());
          !is_contained(Tools.header().SystemFiles, Name))
        File->second = std::move(Name);
    if (File->second && Frame->getLine() > 0)
      return {*File->second, Frame->getLine(), Frame->getColumn()};
  }
  return Source.Where;
}

bool FlatKernel::isUsersOwn(const Instruction &Step) const {
  const DILocation *Frame = Step.getDebugLoc();
  return Frame &&
         !is_contained(Tools.header().SystemFiles, pathOf(*Frame->getFile(), Tools.header()));
}

std::optional<FlatKernel::ArgumentSlot> FlatKernel::slotOf(const Value &Input) const {
  APInt Member(64, 0);
  const auto *Load = dyn_cast<LoadInst>(&Input);
  const auto *Whole = dyn_cast<Argument>(
      Load && Load->getPointerAddressSpace() == 0
          ? Load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout(), Member, true)
          : &Input);
  if (!Whole || Whole->hasByValAttr() != (Load != nullptr))
    return std::nullopt;
  uint64_t Offset = 0;
  for (const Argument &Each : Function.args()) {
    Type *Passed = Each.hasByValAttr() ? Each.getParamByValType() : Each.getType();
    Offset = alignTo(Offset,
                     std::max(layout().getABITypeAlign(Passed),
                              Each.hasByValAttr() ? Each.getParamAlign().valueOrOne() : Align()));
    if (&Each == Whole)
      break;
    Offset += layout().getTypeAllocSize(Passed);
  }
  ArgumentSlot Slot{static_cast<unsigned>(Offset + Member.getZExtValue()),
                    "parameter " + std::to_string(Whole->getArgNo() + 1)};
  for (const Parameter &Named : Source.Parameters)
    if (Named.Index == Whole->getArgNo() && Named.Offset <= Member.getZExtValue() &&
        !Named.Name.empty())
      Slot.Name = Named.Name;
  return Slot;
}

} // namespace gpuopt
