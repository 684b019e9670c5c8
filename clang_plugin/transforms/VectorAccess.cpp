/// vector-access: neighbouring elements move in one access of 8 or 16 bytes.
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/merging/Prospects.h"
#include "clang_plugin/transforms/packing/Neighbours.h"
#include "clang_plugin/transforms/packing/Widen.h"

namespace gpuopt::transform {
using namespace packing;
namespace {

/// The fast path repeats the strip's text, and a longer one is not bound by its accesses.
constexpr unsigned MostLines = 40;

struct Candidate {
  Strip Code;
  std::vector<MemoryAccess> Accesses;
};

/// Offers the strips of one kind together, with one number of items.
class Offerer {
public:
  Offerer(const KernelCode &Kernel, const Effects &Whole, Offers &Out, std::string Form)
      : Kernel(Kernel), Whole(Whole), Out(Out), Form(std::move(Form)), Outlook(Kernel) {}

  void add(const Strip &Code) {
    Candidate Made{Code, accessesOf(Kernel, Code)};
    const std::vector<Element> Stepping = steppingElements(Kernel, Code, Made.Accesses);
    if (Stepping.empty() || !isShort(Code) ||
        llvm::any_of(Stepping, [&](const Element &Each) { return isWidened(Kernel, Whole, Each); }))
      return;
    for (const Element &Each : Stepping) {
      Widest = std::max(Widest, Each.Bytes);
      Narrowest = std::min(Narrowest, Each.Bytes);
      if (const NamedDecl *Parameter = templateParameterOf(Kernel, Each.Access->Type);
          Parameter && Measure.empty()) {
        Measure = Parameter->getNameAsString();
        MeasureBytes = Each.Bytes;
      }
    }
    Strips.push_back(std::move(Made));
  }

  /// The widest element, or in a template the one whose type is a parameter, fills Bytes.
  void offer() {
    if (Strips.empty())
      return;
    // The launch is written with a number, which must suit every instance of a template.
    if (Strips[0].Code.Kind == Strip::Threads && !Measure.empty()) {
      Measure.clear();
      for (const int64_t Items : {4, 8, 2})
        offer(fmt::format("items={}", Items), Items, std::to_string(Items));
      return;
    }
    const int64_t Unit = Measure.empty() ? Widest : MeasureBytes;
    for (const int64_t Bytes : {WidestBytes, WidestBytes / 2, 2 * WidestBytes, WidestBytes / 4}) {
      const int64_t Items = Bytes / Unit;
      const bool IsOwn = Strips[0].Code.Kind == Strip::OwnLoop;
      const bool Suits = Bytes == WidestBytes       ? true
                         : Bytes == WidestBytes / 2 ? !IsOwn || Offered == 0
                         : Bytes == 2 * WidestBytes
                             ? Measure.empty() && (IsOwn || Narrowest < Widest)
                             : Widest == 1 && !IsOwn;
      if (Suits && Items >= (Measure.empty() ? 2 : 1))
        offer(Measure.empty() ? fmt::format("items={}", Items) : fmt::format("bytes={}", Bytes),
              Items,
              Measure.empty()
                  ? std::to_string(Items)
                  : fmt::format("sizeof({0}) < {1} ? {1} / sizeof({0}) : 1", Measure, Bytes));
    }
  }

private:
  bool isShort(const Strip &Code) const {
    const Survey &Source = Kernel.survey();
    const Span Bytes = statementSpanOf(Source, *Code.Statements.front())
                           .through(statementSpanOf(Source, *Code.Statements.back()));
    return llvm::count(textOf(Source, Bytes), '\n') < MostLines;
  }

  bool hasEnough(const Strip &Code, int64_t Items) const {
    if (Code.Kind == Strip::Threads)
      return Outlook.waves() / Items >= 0.25 &&
             (!Kernel.seen() || Kernel.seen()->Launch.Grid[0] >= Items);
    const std::optional<int64_t> Turns = Code.Loop->observedTurns(Kernel);
    return !Turns || *Turns * (Code.Kind == Strip::OwnLoop ? 1 : 4) >= Items;
  }

  double promiseOf(const Strip &Code, int64_t Items) const {
    const double Full = std::min(1.0, 0.6 + 0.4 * Items * Widest / WidestBytes) -
                        (Items * Widest > WidestBytes ? 0.2 : 0);
    const double Room = Outlook.gainOf(4, {.Preloads = 1}) - 1;
    return 1.02 + Full * (Code.Kind == Strip::OwnLoop ? 0.4 : Room * (Narrowest < 4 ? 4 : 1.1));
  }

  void offer(const std::string &Parameters, int64_t Items, const std::string &Value) {
    Out.add(Parameters + " form=" + Form, [&](Draft &Edit) {
      const std::string Count = Edit.freshName(Kernel.function(), "pack size");
      std::vector<std::string> Buffers;
      std::optional<Refusal> Refused;
      for (const auto &[Code, Accesses] : Strips) {
        std::vector<std::string> Assumed = Code.Assumed;
        std::vector<Stream> Streams;
        try {
          if (hasEnough(Code, Items))
            Streams = streamsOf(Kernel, Code, Accesses, Items, Assumed);
        } catch (const Refusal &Cause) {
          Refused = Cause;
        }
        if (Streams.empty())
          continue;
        if (Buffers.empty())
          Edit.addBefore(
              Kernel, *Kernel.body().body_front(),
              fmt::format("// A thread moves so many neighbouring elements in one access.\n"
                          "constexpr int {} = {};",
                          Count, Value));
        widenStrip(Kernel, Edit, Code, Streams, Count, Items);
        for (const std::string &What : Assumed)
          Edit.assume(What);
        if (Code.ReordersSums)
          Edit.loosen(FixClass::Rounding);
        for (const Stream &Each : Streams)
          if (!llvm::is_contained(Buffers, Each.Uses[0].buffer()))
            Buffers.push_back(Each.Uses[0].buffer());
        Edit.promise(Outlook.believed(promiseOf(Code, Items)));
      }
      if (Buffers.empty() && Refused)
        throw Refusal(*Refused);
      Offered += !Buffers.empty();
      if (!Buffers.empty())
        keepLaunchable(Kernel, Edit);
      Edit.advise(fmt::format("have each thread move {} neighbouring elements of {} in one access",
                              Items, llvm::join(Buffers, ", ")));
    });
  }

  const KernelCode &Kernel;
  const Effects &Whole;
  Offers &Out;
  const std::string Form;
  const Prospects Outlook;
  std::vector<Candidate> Strips;
  int64_t Widest = 0, Narrowest = WidestBytes;
  std::string Measure; ///< The template parameter that is the type of the elements, if one is.
  int64_t MeasureBytes = 0;
  unsigned Offered = 0;
};

void offerLoops(const KernelCode &Kernel, const Effects &Whole, Offers &Out) {
  Offerer Shared(Kernel, Whole, Out, "strided-loop");
  Offerer Own(Kernel, Whole, Out, "own-loop");
  for (const ForStmt *Loop : allIn<ForStmt>(Kernel.body())) {
    if (Kernel.functionOf(*Loop) != &Kernel.function())
      continue;
    try {
      const std::optional<Strip> Code = stripOfLoop(Kernel, Whole, *Loop);
      if (!Code || Code->Statements.empty() || !Kernel.concerns(*Loop))
        continue;
      if (Code->Kind == Strip::SharedLoop)
        Shared.add(*Code);
      else if (llvm::none_of(allIn<Stmt>(*Loop->getBody()),
                             [](auto *Each) { return isLoop(*Each); }))
        Own.add(*Code);
    } catch (const Refusal &Cause) {
      Out.add(fmt::format("line={}", Kernel.lineOf(*Loop)), [&](Draft &) { throw Cause; });
    }
  }
  Shared.offer();
  Own.offer();
}

} // namespace

void vectorAccess(const KernelCode &Kernel, Offers &Out) {
  if (Prospects(Kernel).isAtRoof())
    return;
  const Effects Whole = effectsOf(Kernel, Kernel.body());
  if (const std::optional<Strip> Code = stripOfThreads(Kernel, Whole)) {
    Offerer Threads(Kernel, Whole, Out, "threads");
    Threads.add(*Code);
    Threads.offer();
  }
  offerLoops(Kernel, Whole, Out);
  Out.add("form=neighbours", [&](Draft &Edit) {
    Edit.advise(fmt::format("join each thread's neighbouring accesses to {} into wide ones",
                            llvm::join(widenNeighbours(Kernel, Whole, Edit), ", ")));
    Edit.promise(Prospects(Kernel).believed(1.2));
  });
}

} // namespace gpuopt::transform
