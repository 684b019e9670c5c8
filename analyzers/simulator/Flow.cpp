/// Finds a program's runs, where its lanes rejoin, its loops, and what its values depend on.
#include "analyzers/simulator/Program.h"

#include <algorithm>
#include <map>

namespace gpuopt::sim {
namespace {

using Graph = std::vector<std::vector<unsigned>>;
constexpr unsigned Unreached = ~0U;

bool jumps(const Step &Each) { return Each.Kind == Step::Branch || Each.Kind == Step::Exit; }

void cutRuns(Program &Kernel) {
  std::map<unsigned, unsigned> RunAt{{0, 0}, {Kernel.Steps.size(), 0}};
  for (unsigned At = 0; At < Kernel.Steps.size(); ++At) {
    if (Kernel.Steps[At].Kind == Step::Branch)
      RunAt[Kernel.Steps[At].Target];
    if (jumps(Kernel.Steps[At]) || Kernel.Steps[At].Kind == Step::Barrier)
      RunAt[At + 1];
  }
  for (auto &[First, Index] : RunAt) {
    Index = Kernel.Runs.size();
    if (Index > 0)
      Kernel.Runs.back().End = First;
    Kernel.Runs.push_back({.First = First});
  }
  Kernel.Runs.pop_back();
  for (Run &Each : Kernel.Runs) {
    const Step &Last = Kernel.Steps[Each.End - 1];
    if (jumps(Last))
      Each.Next.push_back(Last.Kind == Step::Branch ? RunAt[Last.Target] : Kernel.Runs.size());
    if (!jumps(Last) || Last.Guard)
      Each.Next.push_back(RunAt[Each.End]);
  }
}

/// Each node's place in a depth-first walk, counted as the walk leaves it.
std::vector<unsigned> postOrder(const Graph &Edges, unsigned Root) {
  std::vector<unsigned> Place(Edges.size(), Unreached);
  std::vector<bool> Seen(Edges.size());
  std::vector<std::pair<unsigned, size_t>> Path{{Root, 0}};
  Seen[Root] = true;
  for (unsigned Count = 0; !Path.empty();) {
    auto &[Node, Edge] = Path.back();
    if (Edge == Edges[Node].size()) {
      Place[Node] = Count++;
      Path.pop_back();
    } else if (const unsigned Next = Edges[Node][Edge++]; !Seen[Next]) {
      Seen[Next] = true;
      Path.emplace_back(Next, 0);
    }
  }
  return Place;
}

/// Immediate post-dominators, by the method of Cooper, Harvey and Kennedy.
void findRejoins(Program &Kernel, const Graph &Backward) {
  const unsigned End = Kernel.Runs.size();
  const std::vector<unsigned> Place = postOrder(Backward, End);
  std::vector<unsigned> Parent(End + 1, Unreached);
  Parent[End] = End;
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (unsigned Node = End; Node-- > 0;) {
      unsigned Common = Unreached;
      for (unsigned Other : Kernel.Runs[Node].Next) {
        if (Parent[Other] == Unreached)
          continue;
        while (Common != Unreached && Common != Other)
          (Place[Common] < Place[Other] ? Common : Other) =
              Parent[Place[Common] < Place[Other] ? Common : Other];
        Common = Other;
      }
      // A parent has to come later in the walk, or the search above would not end.
      if (Common != Unreached && Place[Common] > Place[Node] && Common != Parent[Node]) {
        Parent[Node] = Common;
        Changed = true;
      }
    }
  }
  for (unsigned Node = 0; Node < End; ++Node)
    Kernel.Runs[Node].Rejoin = std::min(Parent[Node], End);
}

void describe(Loop &Body, const Program &Kernel) {
  std::set<Reg> Written;
  for (const unsigned Index : Body.Runs)
    for (unsigned At = Kernel.Runs[Index].First; At < Kernel.Runs[Index].End; ++At) {
      const Step &Each = Kernel.Steps[At];
      Written.insert(Each.Out.begin(), Each.Out.end());
      Body.HasBarrier |= Each.Kind == Step::Barrier;
      if (Each.Text.name() == "setp" && !Each.As.isFloat())
        Body.Margins.push_back(Each.Out[1]);
    }
  Body.Written.assign(Written.begin(), Written.end());
}

void findLoops(Program &Kernel, const Graph &Forward, const Graph &Backward) {
  const std::vector<unsigned> Place = postOrder(Forward, 0);
  for (unsigned Head = 0; Head < Kernel.Runs.size(); ++Head) {
    std::vector<unsigned> Waiting;
    for (const unsigned From : Backward[Head])
      if (Place[Head] != Unreached && Place[From] <= Place[Head])
        Waiting.push_back(From);
    if (Waiting.empty())
      continue;
    Loop Body{.Runs = {Head}};
    while (!Waiting.empty()) {
      const unsigned Node = Waiting.back();
      Waiting.pop_back();
      if (Place[Node] < Place[Head] && Body.Runs.insert(Node).second)
        Waiting.insert(Waiting.end(), Backward[Node].begin(), Backward[Node].end());
    }
    for (const unsigned From : Backward[Head])
      if (!Body.Runs.contains(From))
        Kernel.Runs[From].Enters.push_back(Kernel.Loops.size());
    Kernel.Runs[Head].Heads = Kernel.Loops.size();
    describe(Body, Kernel);
    Kernel.Loops.push_back(std::move(Body));
  }
}

Sources ownSources(const Step &Each, size_t Part) {
  if (Each.Kind == Step::LoadArgument)
    return fromArgument(Each.Offset + Part * Each.As.Bits / 8) |
           fromArgument(Each.Offset + (Part + 1) * Each.As.Bits / 8 - 1);
  return Each.Kind == Step::Compute ? 0 : FromData;
}

void traceSources(Program &Kernel) {
  std::vector<Sources> Of(Kernel.Initial.size());
  for (const Reg Varying : std::initializer_list<Reg>{ThreadX, ThreadX + 1, ThreadX + 2, LaneId,
                                                      LanesBelow, LanesAbove})
    Of[Varying] = FromLane;
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Step &Each : Kernel.Steps) {
      Sources All = Each.Guard ? Of[*Each.Guard] : 0;
      for (const Reg Input : Each.In)
        All |= Of[Input];
      for (size_t Part = 0; Part < Each.Out.size(); ++Part) {
        const Sources Now = Of[Each.Out[Part]] | All | ownSources(Each, Part);
        Changed |= Now != Of[Each.Out[Part]];
        Of[Each.Out[Part]] = Now;
      }
    }
  }
  for (Step &Each : Kernel.Steps) {
    if (Each.Guard)
      Kernel.Branching |= Of[*Each.Guard];
    if ((Each.Text.name() == "div" || Each.Text.name() == "rem") && !Each.As.isFloat())
      Kernel.Branching |= Of[Each.In[1]];
    if (Each.Kind == Step::Load || Each.Kind == Step::Store || Each.Kind == Step::Atomic) {
      Kernel.Addressing |= Of[Each.In[0]];
      Each.SameAddress = (Of[Each.In[0]] & FromLane) == 0;
    }
  }
}

} // namespace

void traceFlow(Program &Kernel) {
  cutRuns(Kernel);
  Graph Forward(Kernel.Runs.size() + 1);
  Graph Backward(Forward.size());
  for (unsigned From = 0; From < Kernel.Runs.size(); ++From)
    for (const unsigned To : Forward[From] = Kernel.Runs[From].Next)
      Backward[To].push_back(From);
  findRejoins(Kernel, Backward);
  findLoops(Kernel, Forward, Backward);
  traceSources(Kernel);
}

} // namespace gpuopt::sim
