/// Makes one kernel's candidates from its source, and compiles them.
#pragma once

#include "analyzers/Relaunch.h"
#include "engine/Options.h"
#include "engine/search/Search.h"
#include "rules/Rules.h"
#include "toolchain/Builder.h"
#include "toolchain/ParsedSource.h"

namespace gpuopt {

class KernelVersions : public CandidateSource {
public:
  struct Subject {
    TwinRecipe Recipe; ///< Of the kernel as it is.
    KernelSource Kernel;
    /// Absent if the sources that were compiled are not at hand. Fixes are then made as twins.
    std::optional<ScanCommand> Command;
    ScanRequest Source;
    std::vector<ScanRequest> Others;
    bool ForSimulator = false;
  };

  /// Starts to read the source. Tuning is null unless every transform is to be tried.
  KernelVersions(Subject About, Builder &Compilers, Compiler &Tools, const TuneOptions *Tuning);
  ~KernelVersions() override;

  const Subject &subject() const { return About; }
  /// In the Leads of the original's children, a number is an index into Diagnoses. One past the
  /// last stands for the search of the launch.
  void follow(const std::vector<Diagnosis> &Diagnoses, Observed Launch, bool SearchesLaunch);
  /// Has spare cores build and read the candidates that are likely to be wanted, while the kernel
  /// is still being measured.
  void anticipate(const Facts &Known, const Evidence &Measured, Observed Launch);
  /// Calls that work off, for a search that would otherwise wait for it. Any thread may.
  void stopAnticipating() { StopGuessing.request_stop(); }
  /// `run` combines only what has gained, and what a step uncovers. It is told of each result.
  void learn(const Candidate &Tried);

  std::vector<Candidate> childrenOf(const Candidate &Parent) override;
  BuiltTwin build(const Candidate &Wanted, const BuiltTwin &Parents) override;
  /// Both throw Error if Clang cannot read it.
  Facts factsOf(const Candidate &Built);
  BuiltTwin countedTwinOf(const Candidate &Built);

private:
  TransformRequest requestFor(Observed Launch) const;
  TwinRecipe recipeOf(const Candidate &Built);
  BuiltTwin compile(const Candidate &Wanted, const BuiltTwin &Parents);
  void readIfLikely(const Candidate &Wanted);
  void readAhead(Candidate Likely);
  std::shared_ptr<ParsedSource> read(const Drafts &Texts);
  Observed observedAfter(const Candidate &Timed) const;
  std::vector<Lead> leadsAfter(const Candidate &Timed);
  /// Sets Request to what was asked.
  std::vector<Proposal> proposalsFor(const Candidate &Parent, TransformRequest &Request);
  std::vector<Candidate> twins() const;

  Subject About;
  Builder &Compilers;
  Compiler &Tools;
  const TuneOptions *Tuning;
  std::vector<Diagnosis> Diagnoses;
  std::vector<Lead> Leads;
  std::vector<unsigned> LeadNumbers; ///< For each of Leads.
  Observed Seen;
  std::mutex Lock;
  std::set<Fault> Gained;            ///< For which a fix has paid.
  std::map<std::string, Path> Units; ///< By the fingerprint of their texts.
  Once<std::shared_ptr<ParsedSource>> ReadAhead;
  Once<Facts> AllFacts;
  Once<BuiltTwin> CountedTwins;
  std::stop_source Stop, StopGuessing;
  std::shared_future<std::unique_ptr<ParsedSource>> Unedited;
  std::future<void> Weighing, Anticipating;
  std::vector<std::future<void>> Reading;
};

/// Throws Error if Clang cannot read it.
std::unique_ptr<ParsedSource> parseEdited(const KernelVersions::Subject &About, const Drafts &Texts,
                                          Builder &Compilers);

/// With the one shape that was measured, and no steady arguments.
Observed observedOf(const KernelSource &Kernel, const Evidence &Measured,
                    const std::optional<Roofline> &Roof);

} // namespace gpuopt
