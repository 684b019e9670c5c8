/// Compiles edited sources as the project's own build would, and leaves its files as they are.
#pragma once

#include "support/Once.h"
#include "support/Subprocess.h"
#include "toolchain/Compilations.h"
#include "toolchain/Drafts.h"
#include "toolchain/HeadStart.h"

namespace gpuopt {

/// Any thread may call it. Each call waits for a free core, and then for its compiler.
class Builder {
public:
  Builder(const Compilations &Builds, Compiler &Tools, HeadStart *Early = nullptr)
      : Builds(Builds), Tools(Tools), Early(Early) {}

  /// The kernel that Recipe names, or its successor if the edit has changed its template
  /// arguments. Of Recipe, only the symbol and the launch are read. Throws Error with the
  /// compiler's words if it rejects the text. Of a PyTorch extension, it compiles only the device
  /// code, if that stands by itself.
  BuiltTwin build(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe);
  /// The same, and always of the whole text, as what is handed over must be.
  BuiltTwin buildWhole(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe);
  /// As `build`, but with the file's other kernels emptied, if they are known to make it slow.
  BuiltTwin buildAlone(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe);
  /// Compiles the file with all its kernels emptied, so that `buildAlone` knows what they cost.
  void weighKernels(const ScanCommand &Command);
  /// What its compiler took for the unedited file, if that has been compiled.
  Seconds compileTimeOf(const ScanCommand &Command) const;

  /// Recipe, for the same kernel in the unit of the edited source.
  TwinRecipe recipeFor(const ScanCommand &Command, const Drafts &Texts, TwinRecipe Recipe);
  /// The unit that gpuopt's own Clang makes of it.
  Path unitOf(const ScanCommand &Command, const Drafts &Texts);
  /// Has the scanner read Texts in place of those files.
  ScanRequest withDrafts(ScanRequest Request, const Drafts &Texts);
  /// Throws Error if Clang cannot read it.
  std::unique_ptr<ParsedSource> parse(const ScanRequest &Source,
                                      const std::vector<ScanRequest> &Others);

private:
  Path cubinOf(const ScanCommand &Command, const Drafts &Texts);
  Path compile(const ScanCommand &Command, const Drafts &Texts);
  std::optional<Seconds> timeOf(const std::string &Key) const;

  const Compilations &Builds;
  Compiler &Tools;
  HeadStart *Early;
  Once<Path> Made;
  mutable std::mutex TimesLock;
  std::map<std::string, Seconds> Times; ///< Of the compilations that have ended.
};

/// Which of Symbols is the kernel Old after an edit. Before are all the kernels that there were.
/// Throws Error unless there is just one.
std::string successorOf(const std::string &Old, const std::vector<std::string> &Symbols,
                        const std::vector<std::string> &Before);

} // namespace gpuopt
