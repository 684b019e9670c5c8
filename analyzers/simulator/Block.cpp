#include "analyzers/simulator/Block.h"

#include "analyzers/simulator/Warp.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace gpuopt::sim {
namespace {

class Block {
public:
  Block(const Program &Kernel, const Launch &Input, Memory &Global, Meter *Prices)
      : Kernel(Kernel), Input(Input), Global(Global), Prices(Prices), Arguments(Input.Arguments),
        Shared(Kernel.StaticSharedBytes + Input.Shape.DynamicSharedBytes, Input.SharedFill),
        Record{Ledger(Kernel)} {}

  BlockRecord run(const Dim3 &Index, double MostSteps) {
    StepsLeft = MostSteps;
    for (unsigned First = 0; First < volume(Input.Shape.Block); First += WarpSize)
      Warps.push_back(startWarp(Index, First));
    while (!Record.Finished && StepsLeft > 0) {
      Record.Finished = true;
      for (Warp &Each : Warps) {
        Each.Clock = std::max(Each.Clock, Released);
        runToBarrier(Each);
        Record.Finished &= Each.Paths.empty();
        Record.Takes = std::max(Record.Takes, Each.Clock);
      }
      Released = Record.Takes;
      announceVotes();
    }
    for (const Warp &Each : Warps)
      Record.Book.Row += Each.Book.Row;
    return Record;
  }

private:
  Warp startWarp(const Dim3 &Index, unsigned First) const {
    const Dim3 &Size = Input.Shape.Block;
    const Word Count = std::min<Word>(volume(Size) - First, WarpSize);
    Warp Made{.Paths = {{0, static_cast<unsigned>(Kernel.Runs.size()),
                         static_cast<LaneMask>((Word{1} << Count) - 1)}},
              .Registers = std::vector<Lanes>(Kernel.Initial.size()),
              .Ready = std::vector<Moment>(Kernel.Initial.size()),
              .Local = std::vector<uint8_t>(Kernel.LocalBytes * WarpSize),
              .Watches = std::vector<LoopWatch>(Kernel.Loops.size()),
              .Book = Ledger(Kernel)};
    std::vector<Lanes> &File = Made.Registers;
    for (size_t Each = 0; Each < File.size(); ++Each)
      File[Each].fill(Kernel.Initial[Each]);
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
      for (unsigned Axis = 0, Rest = First + Lane; Axis < 3; Rest /= Size[Axis++]) {
        File[ThreadX + Axis][Lane] = Rest % Size[Axis];
        File[BlockSizeX + Axis][Lane] = Size[Axis];
        File[BlockX + Axis][Lane] = Index[Axis];
        File[GridSizeX + Axis][Lane] = Input.Shape.Grid[Axis];
      }
      File[LaneId][Lane] = Lane;
      File[LanesBelow][Lane] = (1U << Lane) - 1;
      File[LanesAbove][Lane] = ~1U << Lane;
      File[WarpId][Lane] = First / WarpSize;
    }
    return Made;
  }

  void runToBarrier(Warp &Self) {
    while (!Self.Paths.empty() && StepsLeft > 0) {
      const Warp::Path Now = Self.Paths.back();
      const LaneMask Active = Now.Active & ~Self.Ended;
      if (Now.Run == Kernel.Runs.size())
        Self.Ended |= Active;
      if (Active == 0 || Now.Run == Now.Rejoin || Now.Run == Kernel.Runs.size()) {
        Self.Paths.pop_back();
        continue;
      }
      const Run &Code = Kernel.Runs[Now.Run];
      if (Code.Heads && Prices)
        Self.startTurn(Kernel, *Code.Heads);
      for (const unsigned Entered : Code.Enters)
        Self.Watches[Entered].Turn = 0;
      Self.Book.run(Now.Run)[Ledger::Warps] += 1;
      Self.Book.run(Now.Run)[Ledger::Lanes] += std::popcount(Active);
      Self.Book[Ledger::Steps] += Code.End - Code.First;
      StepsLeft -= Code.End - Code.First;
      runSteps(Self, Code, Active);

      const Step &Last = Kernel.Steps[Code.End - 1];
      const LaneMask Taken = Code.Next.size() > 1 ? guarded(Self, Last, Active) : Active;
      Self.Paths.back().Run = Taken == Active ? Code.Next[0]
                              : Taken == 0    ? Code.Next[1]
                                              : Code.Rejoin;
      if (Taken != Active && Taken != 0) {
        Self.Paths.push_back({Code.Next[0], Code.Rejoin, Taken});
        Self.Paths.push_back({Code.Next[1], Code.Rejoin, Active & ~Taken});
      }
      if (Last.Kind == Step::Barrier) {
        if (!Last.Out.empty())
          vote(Self, Last, Active);
        return;
      }
    }
  }

  /// At __syncthreads_count and its like.
  void vote(Warp &Self, const Step &At, LaneMask Active) {
    Votes.emplace_back(&Self, &At);
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      if ((Active >> Lane & 1) != 0)
        ++Tally[Self.Registers[At.In[0]][Lane] & 1];
  }

  void announceVotes() {
    for (const auto &[Voter, At] : std::exchange(Votes, {}))
      Voter->Registers[At->Out[0]].fill(At->Text.has("popc")  ? Tally[1]
                                        : At->Text.has("and") ? Word{Tally[0] == 0}
                                                              : Word{Tally[1] != 0});
    Tally = {};
  }

  static LaneMask guarded(const Warp &Self, const Step &At, LaneMask Active) {
    if (!At.Guard)
      return Active;
    LaneMask Holds = 0;
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      Holds |= (Self.Registers[*At.Guard][Lane] & 1) << Lane;
    return Active & (At.GuardNegated ? ~Holds : Holds);
  }

  /// ptxas orders a run's instructions freely, so each starts when its operands are ready. Only a
  /// load cannot pass a store that may overlap it.
  void runSteps(Warp &Self, const Run &Code, LaneMask Active) {
    Moment Start = Self.Clock;
    Moment Issued = Start;
    std::array<Moment, namesOf(Space{}).size()> Stored{};
    for (unsigned Index = Code.First; Index < Code.End; ++Index) {
      const Step &At = Kernel.Steps[Index];
      const LaneMask Enabled = guarded(Self, At, Active);
      Moment Begins = At.Guard ? std::max(Start, Self.Ready[*At.Guard]) : Start;
      for (const Reg Operand : At.In)
        Begins = std::max(Begins, Self.Ready[Operand]);
      Moment Wait{At.Takes.LatencyCycles};
      if (At.Kind == Step::Compute && At.Run) {
        At.Run(At, Self.Registers.data(), Enabled);
      } else if (At.Kind >= Step::Load && At.Kind <= Step::LoadArgument && Enabled != 0) {
        Wait = access(Self, At, Enabled);
        Moment &Fence = Stored[static_cast<size_t>(At.Memory)];
        Begins = At.ReadOnly || At.Kind == Step::LoadArgument ? Begins : std::max(Begins, Fence);
        if (At.Kind == Step::Store || At.Kind == Step::Atomic)
          Fence = Begins;
      }
      for (const Reg Result : At.Out)
        Self.Ready[Result] = Begins + Wait;
      Issued.Cycles += At.Takes.Uses[Issue];
      // A move is no instruction, so nothing waits at it.
      if (At.Takes.Uses[Issue] > 0)
        Self.Clock = std::max({Self.Clock, Begins, Issued});
      if (At.Takes.Branches || At.Kind == Step::Branch || At.Kind == Step::Barrier)
        Start = Issued = Self.Clock = Self.Clock + Wait;
    }
  }

  Moment access(Warp &Self, const Step &At, LaneMask Active) {
    WarpAccess Made{.Kind = At.Kind == Step::Store    ? AccessKind::Store
                            : At.Kind == Step::Atomic ? AccessKind::Atomic
                                                      : AccessKind::Load,
                    .Bytes = At.Bytes};
    const Word Implied = At.Kind == Step::LoadArgument ? ArgumentWindow
                         : At.Memory == Space::Shared  ? SharedWindow
                         : At.Memory == Space::Local   ? LocalWindow
                                                       : Word{0};
    Word Window = 0;
    for (; Active != 0; Active &= Active - 1) {
      const unsigned Lane = std::countr_zero(Active);
      Word Address = Self.Registers[At.In[0]][Lane] + At.Offset;
      Window = At.Memory == Space::Unknown && Implied == 0 ? Address >> 56 << 56 : Implied;
      Window = Window > ArgumentWindow ? 0 : Window;
      Address = Window == 0 ? Address : static_cast<uint32_t>(Address);
      Record.Misaligned |= (Address & (At.Bytes - 1)) != 0;
      transfer(Self, At, Lane, Window, Address);
      // Local memory is interleaved by lane.
      const Word Unit = std::max(At.Bytes, 4U);
      Made.Addresses[Lane] = Window == LocalWindow
                                 ? (Address / Unit * WarpSize + Lane) * Unit + Address % Unit
                                 : Address;
    }
    if (!Prices || Window == ArgumentWindow)
      return {};
    const Space In = Window == SharedWindow         ? Space::Shared
                     : Window == LocalWindow        ? Space::Local
                     : At.Memory == Space::Constant ? Space::Constant
                                                    : Space::Global;
    return Prices->charge(At, In, Made, &Self - Warps.data(), Self.Book);
  }

  void transfer(Warp &Self, const Step &At, unsigned Lane, Word Window, Word Address) {
    const unsigned Bytes = At.As.Bits / 8;
    const auto Place = [&](Word Where) -> uint8_t * {
      Record.LeftItsStack |= Window == LocalWindow && Where + Bytes > Kernel.LocalBytes;
      if (Window == LocalWindow)
        return Where + Bytes <= Kernel.LocalBytes ? &Self.Local[Lane * Kernel.LocalBytes + Where]
                                                  : nullptr;
      std::vector<uint8_t> &All = Window == SharedWindow ? Shared : Arguments;
      Record.Strayed |= Window == SharedWindow && Where + Bytes > All.size();
      return Where + Bytes <= All.size() ? &All[Where] : nullptr;
    };
    const auto Load = [&](Word Where) {
      Word Value = Window == 0 ? Global.load(Where, Bytes) : 0;
      if (const uint8_t *From = Window == 0 ? nullptr : Place(Where))
        std::memcpy(&Value, From, Bytes);
      return At.As.widened(Value);
    };
    const auto Store = [&](Word Where, Word Value) {
      if (Window == 0)
        Global.store(Where, Bytes, Value);
      else if (uint8_t *To = Place(Where))
        std::memcpy(To, &Value, Bytes);
    };
    std::vector<Lanes> &File = Self.Registers;
    if (At.Kind == Step::Atomic) {
      Scratch[0][0] = Load(Address);
      Scratch[1][0] = File[At.In.at(1)][Lane];
      Scratch[2][0] = File[At.In.back()][Lane];
      Update.As = Update.Result = At.As;
      if (At.Run)
        At.Run(Update, Scratch.data(), 1);
      Store(Address, Scratch[3][0]);
      if (Window == 0)
        Global.noteAtomic(Address);
      if (!At.Out.empty())
        File[At.Out[0]][Lane] = Scratch[0][0];
    } else if (At.Kind == Step::Store) {
      for (size_t Part = 1; Part < At.In.size(); ++Part)
        Store(Address + (Part - 1) * Bytes, File[At.In[Part]][Lane]);
    } else {
      for (size_t Part = 0; Part < At.Out.size(); ++Part)
        File[At.Out[Part]][Lane] = Load(Address + Part * Bytes);
    }
  }

  const Program &Kernel;
  const Launch &Input;
  Memory &Global;
  Meter *Prices;
  std::vector<uint8_t> Arguments, Shared;
  std::vector<Warp> Warps;
  Moment Released; ///< When the last barrier opened.
  std::vector<std::pair<Warp *, const Step *>> Votes;
  std::array<Word, 2> Tally{}; ///< Of the threads that voted false, and true.
  double StepsLeft = 0;
  BlockRecord Record;
  /// An atomic's operation is run on these.
  Step Update{.Out = {3}, .In = {0, 1, 2, 2}};
  std::array<Lanes, 4> Scratch{};
};

} // namespace

BlockRecord runBlock(const Program &Kernel, const Launch &Input, const Dim3 &Index, Memory &Global,
                     Meter *Prices, double MostSteps) {
  if (Prices)
    Prices->startBlock();
  return Block(Kernel, Input, Global, Prices).run(Index, MostSteps);
}

} // namespace gpuopt::sim
