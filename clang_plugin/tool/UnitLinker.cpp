#include "clang_plugin/tool/UnitLinker.h"

#include "clang_plugin/facts/Instructions.h"
#include "clang_plugin/facts/Toolchain.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace gpuopt {
namespace {

std::unique_ptr<Module> open(const Unit &Source, LLVMContext &Context) {
  std::unique_ptr<Module> Code;
  checkBitcode(
      getLazyBitcodeModule({Source.Bitcode, Source.Header.Source}, Context).moveInto(Code));
  return Code;
}

bool comesWithCuda(StringRef Name) {
  return Name.starts_with("llvm.") || Name.starts_with("__") || Name.starts_with("cuda") ||
         is_contained({"vprintf", "malloc", "free"}, Name);
}

std::vector<std::string> missingIn(const Module &Code) {
  std::vector<std::string> Names;
  // threadIdx and its kin are weak, and dynamic shared memory is declared extern.
  for (const GlobalValue &Value : Code.global_values())
    if (Value.isDeclaration() && !Value.hasExternalWeakLinkage() &&
        Value.getAddressSpace() != SharedSpace && !comesWithCuda(Value.getName()))
      Names.push_back(Value.getName().str());
  return Names;
}

/// Returns whether Other had any of them.
bool take(const std::vector<std::string> &Missing, std::unique_ptr<Module> Other, Module &Into) {
  std::vector<std::string> Offered;
  for (const std::string &Name : Missing)
    if (const GlobalValue *Value = Other->getNamedValue(Name);
        Value && !Value->isDeclaration() && !Value->hasLocalLinkage())
      Offered.push_back(Name);
  if (Offered.empty())
    return false;
  const std::string Origin = Other->getModuleIdentifier();
  if (Linker::linkModules(Into, std::move(Other), Linker::LinkOnlyNeeded))
    throw gpuopt::Error("the device code of " + Origin + " cannot be linked");
  for (const std::string &Name : Offered) {
    if (Function *Callee = Into.getFunction(Name)) {
      Callee->removeFnAttr(Attribute::AlwaysInline);
      Callee->addFnAttr(Attribute::NoInline);
    }
  }
  return true;
}

} // namespace

std::vector<std::string> missingSymbols(const Unit &Source) {
  LLVMContext Context;
  return missingIn(*open(Source, Context));
}

Unit linkUnits(Unit Source, const std::vector<Unit> &Others) {
  LLVMContext Context;
  const std::unique_ptr<Module> Code = open(Source, Context);
  checkBitcode(Code->materializeAll());
  // What one file gives may need a file that came before it.
  for (size_t Round = 0, Taken = 1; Taken > 0 && Round <= Others.size(); ++Round)
    Taken = count_if(Others, [&](const Unit &Other) {
      return take(missingIn(*Code), open(Other, Context), *Code);
    });
  std::string Bitcode;
  raw_string_ostream Stream(Bitcode);
  WriteBitcodeToFile(*Code, Stream);
  return {std::move(Source.Header), std::move(Bitcode)};
}

} // namespace gpuopt
