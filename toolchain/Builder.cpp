#include "toolchain/Builder.h"

#include "support/Cubin.h"
#include "support/Paths.h"
#include "support/Stop.h"
#include "support/Symbols.h"
#include "toolchain/DeviceLink.h"
#include "toolchain/IncludeGraph.h"
#include "toolchain/LeanSource.h"
#include "toolchain/LoneKernel.h"
#include "toolchain/NvrtcCommand.h"
#include "toolchain/OwnCompiler.h"
#include "toolchain/Request.h"
#include "toolchain/ShadowTree.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {
namespace {

/// Below this, emptying kernels saves less than the patch's own compilation then costs.
constexpr Seconds SlowCompile{2};

std::string keyOf(const char *Kind, const ScanCommand &Command, const Drafts &Texts) {
  std::string Key = Kind + Command.File.string();
  for (const std::string &Option : Command.OwnOptions)
    Key += '\n' + Option;
  return Key + fingerprintOf(Texts);
}

/// The files in a rule for make, as `-MD` writes it.
std::vector<Path> dependenciesIn(std::string Rule) {
  for (size_t At = 0; (At = Rule.find("\\\n", At)) != std::string::npos;)
    Rule.replace(At, 2, " ");
  std::vector<Path> Files(1);
  for (size_t At = Rule.find(':') + 1; At < Rule.size(); ++At) {
    if (Rule[At] == ' ' || Rule[At] == '\n')
      Files.emplace_back();
    else
      Files.back() += Rule[At += Rule[At] == '\\' && At + 1 < Rule.size()];
  }
  std::erase(Files, Path());
  return Files;
}

std::vector<std::string> kernelsIn(const Path &Cubin) {
  const CubinSymbols Symbols = readCubinSymbols(readFile(Cubin));
  return {Symbols.Kernels.begin(), Symbols.Kernels.end()};
}

std::vector<std::string> kernelsOfUnit(const Path &UnitFile) {
  std::vector<std::string> Symbols;
  for (const KernelSource &Each : unpackUnitHeader(readFile(UnitFile), "the unit").Kernels)
    Symbols.push_back(Each.Symbol);
  return Symbols;
}

/// Before is called only if the name has changed, since it may have to compile.
std::string successorIn(const std::string &Old, const std::vector<std::string> &Symbols,
                        const std::function<std::vector<std::string>()> &Before) {
  const bool Stays = std::ranges::count(Symbols, portableName(Old), portableName) > 0;
  return successorOf(Old, Symbols, Stays ? std::vector<std::string>{} : Before());
}

} // namespace

std::string successorOf(const std::string &Old, const std::vector<std::string> &Symbols,
                        const std::vector<std::string> &Before) {
  const auto Matching = [&](const std::vector<std::string> &Among, const auto &NameOf) {
    std::vector<std::string> Found;
    std::ranges::copy_if(Among, std::back_inserter(Found),
                         [&](const std::string &New) { return NameOf(New) == NameOf(Old); });
    return Found;
  };
  if (const std::vector<std::string> Same = Matching(Symbols, portableName); !Same.empty())
    return Same[0];
  std::vector<std::string> New = Symbols;
  for (const std::string &Other : Before)
    std::erase_if(New, [&](auto &Each) { return portableName(Each) == portableName(Other); });
  // Instances that differ in their types stay apart when a number among the arguments changes.
  const auto WithoutNumbers = [](const std::string &Symbol) {
    std::string Name = displayName(Symbol);
    std::erase_if(Name, [](unsigned char Letter) { return std::isdigit(Letter) != 0; });
    return Name;
  };
  for (const std::vector<std::string> &Found :
       {Matching(New, displayName), Matching(New, WithoutNumbers)})
    if (Found.size() == 1)
      return Found[0];
  throw Error("the edited file has no one kernel in place of " + displayName(Old));
}

ScanRequest Builder::withDrafts(ScanRequest Request, const Drafts &Texts) {
  for (const auto &[File, Text] : Texts)
    writeFile(Request.Drafts[File] = Tools.freshPath(), Text);
  return Request;
}

std::unique_ptr<ParsedSource> Builder::parse(const ScanRequest &Source,
                                             const std::vector<ScanRequest> &Others) {
  std::unique_ptr<ParsedSource> Foreseen = Early ? Early->parse(Source, Others) : nullptr;
  return Foreseen ? std::move(Foreseen) : std::make_unique<ParsedSource>(Source, Others, Tools);
}

Path Builder::compile(const ScanCommand &Command, const Drafts &Texts) {
  Path Cubin = Tools.freshPath().concat(".cubin");
  const Path Root = Tools.freshPath().concat("-shadow");
  const auto Run = [&](ScanCommand Own, const Words &More) {
    Own.OwnOptions.insert(Own.OwnOptions.end(), More.begin(), More.end());
    const Compiler::Core Held(Tools);
    try {
      const std::string Architecture = Builds.architectureOf(Command);
      const auto Foreseen = Early ? Early->compile(Own, Architecture, Cubin) : std::nullopt;
      const Seconds Took = Foreseen ? *Foreseen : timeCompiling(Own, Architecture, Cubin);
      const std::scoped_lock Noting(TimesLock);
      Times[keyOf("cubin", Command, Texts)] = Took;
    } catch (const Error &Cause) {
      // Its message names the user's files, not their shadows.
      std::string Message = Cause.what();
      for (size_t At = 0; (At = Message.find(Root.native(), At)) != std::string::npos;)
        Message.erase(At, Root.native().size());
      throw Error(Message);
    }
  };
  if (Texts.empty()) {
    Run(withLineInfo(Command), {});
    return Cubin;
  }
  ShadowTree Shadow(Root, Texts);
  if (Texts.size() == 1 && Texts.contains(realPath(Command.Directory / Command.File))) {
    Run(Shadow.redirect(Command), {});
    return Cubin;
  }
  // A header that is reached from a folder which is only linked would be the real one.
  for (const Path &File : IncludeGraph().readBy(Command))
    Shadow.mirror(File.parent_path());
  // NVRTC does not list what it has read.
  if (namesNvrtc(Command.Program)) {
    Run(Shadow.redirect(Command), {});
    return Cubin;
  }
  const Path Rule = Path(Cubin).replace_extension(".d");
  Run(Shadow.redirect(Command), {"-MMD", "-MF", Rule});
  for (const Path &File : dependenciesIn(readFile(Rule)))
    if (Texts.contains(realPath(Command.Directory / File)))
      throw Error("nvcc cannot be made to read a copy in place of " + File.string() +
                  ", which is included by its full path or from the command line");
  return Cubin;
}

Path Builder::cubinOf(const ScanCommand &Command, const Drafts &Texts) {
  return Made(keyOf("linked cubin", Command, Texts), [&] {
    return linkedCubin(Command, Builds, Tools, [&](const ScanCommand &Part) {
      return Made(keyOf("cubin", Part, Texts), [&] { return compile(Part, Texts); });
    });
  });
}

Path Builder::unitOf(const ScanCommand &Command, const Drafts &Texts) {
  return Made(keyOf("unit", Command, Texts), [&] {
    return linkedUnit(Command, Builds, Tools, [&](const ScanCommand &Part) {
      return Tools.scan(withDrafts(Builds.requestOf(Part), Texts)).get();
    });
  });
}

TwinRecipe Builder::recipeFor(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe) {
  Recipe.UnitFile = unitOf(Command, Texts);
  Recipe.Symbol = successorIn(Recipe.Symbol, kernelsOfUnit(Recipe.UnitFile),
                              [&] { return kernelsOfUnit(unitOf(Command, {})); });
  return Recipe;
}

BuiltTwin Builder::build(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe) {
  const std::optional<Drafts> Unedited = leanTexts(Command, {}, Recipe.Symbol);
  if (!Unedited)
    return buildWhole(Command, Texts, std::move(Recipe));
  BuiltTwin Original;
  try {
    Original = buildWhole(withLineInfo(Command), *Unedited, Recipe);
  } catch (const Error &) { // Its device code needs what was left out.
    return buildWhole(Command, Texts, std::move(Recipe));
  }
  return Texts.empty()
             ? Original
             : buildWhole(Command, leanTexts(Command, Texts, Recipe.Symbol).value_or(Texts),
                          Recipe);
}

std::optional<Seconds> Builder::timeOf(const std::string &Key) const {
  const std::scoped_lock Held(TimesLock);
  const auto Found = Times.find(Key);
  return Found == Times.end() ? std::nullopt : std::optional(Found->second);
}

Seconds Builder::compileTimeOf(const ScanCommand &Command) const {
  return timeOf(keyOf("cubin", Command, {})).value_or(Seconds(0));
}

void Builder::weighKernels(const ScanCommand &Command) {
  // Relocatable code may launch another kernel.
  if (Command.Compiler != "nvcc" || namesNvrtc(Command.Program) || isRelocatable(Command) ||
      isOfPyTorch(Command))
    return;
  if (const std::optional<Drafts> Bare = textsOfLoneKernel(Command, {}, "")) {
    cubinOf(Command, *Bare);
    const std::scoped_lock Held(TimesLock);
    Times[keyOf("bare", Command, {})] = Times.at(keyOf("cubin", Command, *Bare));
  }
}

BuiltTwin Builder::buildAlone(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe) {
  const std::optional<Seconds> Bare = timeOf(keyOf("bare", Command, {}));
  const bool Pays = Bare && compileTimeOf(Command) > std::max(SlowCompile, 2 * *Bare) &&
                    !Made.has(keyOf("cubin", Command, Texts));
  try {
    if (const std::optional<Drafts> Lone =
            Pays ? textsOfLoneKernel(Command, Texts, Recipe.Symbol) : std::nullopt)
      return buildWhole(Command, *Lone, Recipe);
  } catch (const Error &) { // The whole text shows whether the edit is at fault.
  }
  return build(Command, Texts, std::move(Recipe));
}

BuiltTwin Builder::buildWhole(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe) {
  if (Command.Compiler != "nvcc")
    return Tools.twin(recipeFor(Command, Texts, std::move(Recipe))).get();
  const Path Cubin = cubinOf(Command, Texts);
  const std::string Image = readFile(Cubin);
  const std::string Symbol =
      successorIn(Recipe.Symbol, kernelsIn(Cubin), [&] { return kernelsIn(cubinOf(Command, {})); });
  return {.Image = {Cubin, Symbol, Recipe.Launch},
          .CodeHash = isRelocatable(Command) ? hashOf(Image) : codeHashOf(Image, Symbol),
          .Variables = readCubinSymbols(Image).Variables};
}

} // namespace gpuopt
