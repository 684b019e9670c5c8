#include "test/transforms/Execution.h"

#include "analyzers/simulator/Block.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <random>

namespace gpuopt::test {
namespace {

constexpr size_t ArenaBytes = size_t{16} << 30;
/// Between buffers, so that an access just outside one is not inside the next.
constexpr size_t GapBytes = 1 << 20;
constexpr double MostStepsInABlock = 2e8;

/// What CUDA's runtime would keep.
struct Runtime {
  std::map<const void *, std::string> Symbols; ///< Of kernels and variables, by the host's handle.
  const std::function<void(LaunchRecord &)> *OnLaunch = nullptr;
  bool Seeded = false;
  std::vector<Allocation> Buffers;
  size_t UsedBytes = 0;
  std::map<std::string, std::vector<uint8_t>> Variables;
  LaunchRecord Next;
};

Runtime &runtime() {
  static Runtime State;
  return State;
}

uint8_t *arena() {
  static void *const Start = mmap(nullptr, ArenaBytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Start == MAP_FAILED)
    throw Error("there is no room for the test's buffers");
  return static_cast<uint8_t *>(Start);
}

void seed(const Allocation &Buffer, double Low, double High) {
  std::mt19937 Random(runtime().Buffers.size() + Buffer.Bytes);
  for (size_t At = 0; At + Buffer.ElementBytes <= Buffer.Bytes; At += Buffer.ElementBytes) {
    const double Share = std::ldexp(Random(), -32);
    const double Real = Low + Share * (High - Low);
    const auto Single = static_cast<float>(Real);
    const auto Whole = static_cast<int64_t>(std::floor(Real + Share));
    const void *Value = Buffer.Kind != 'f'                     ? static_cast<const void *>(&Whole)
                        : Buffer.ElementBytes == sizeof Single ? static_cast<const void *>(&Single)
                                                               : &Real;
    std::memcpy(Buffer.data() + At, Value, Buffer.ElementBytes);
  }
}

std::string describe(uint64_t Address, const std::vector<Allocation> &Buffers) {
  for (const Allocation &Each : Buffers)
    if (const auto Offset = static_cast<int64_t>(Address - Each.Address);
        Offset > -static_cast<int64_t>(GapBytes / 2) &&
        Offset < static_cast<int64_t>(Each.Bytes + GapBytes / 2))
      return fmt::format("byte {} of {}, which has {}", Offset, Each.Name, Each.Bytes);
  return "an address that is in no buffer";
}

void requireSound(const sim::Program &Kernel, const sim::BlockRecord &Record) {
  if (!Record.Finished)
    throw Error("it does not end");
  if (Record.Strayed)
    throw Error("it reaches outside its shared memory");
  if (Record.LeftItsStack)
    throw Error("it reaches outside its local memory");
  if (Record.Misaligned)
    throw Error("it makes a misaligned access");
  for (size_t Run = 0; Run < Kernel.Runs.size(); ++Run) {
    if (Record.Book.run(Run)[sim::Ledger::Warps] == 0)
      continue;
    for (unsigned At = Kernel.Runs[Run].First; At < Kernel.Runs[Run].End; ++At)
      if (const sim::Step &Each = Kernel.Steps[At]; Each.Unknown || Each.Text.name() == "trap")
        throw Error(fmt::format("it runs `{}`, which the simulator cannot", Each.Text.name()));
  }
}

} // namespace

uint8_t *Allocation::data() const { return std::bit_cast<uint8_t *>(Address); }

void execute(const SimulatedBuild::Driver &Driver, Size At, bool Seeded,
             const std::function<void(LaunchRecord &)> &OnLaunch) {
  Runtime &State = runtime();
  madvise(arena(), ArenaBytes, MADV_DONTNEED);
  State = {.Symbols = std::move(State.Symbols), .OnLaunch = &OnLaunch, .Seeded = Seeded};
  Driver.Call(At.N, At.M);
}

std::set<std::string> simulate(const sim::Program &Kernel, LaunchRecord &Launch) {
  const sim::Launch Input{.Shape = relaunched({Launch.Shape}, std::array{LaunchChange{}}).Shape,
                          .Arguments = Launch.Arguments,
                          .SharedFill = 0xfb};
  sim::Memory Global({}, Input.Holds);
  std::map<sim::Word, std::string> Names;
  for (const Allocation &Each : Launch.Buffers) {
    Global.place(Each.Address, {Each.data(), Each.Bytes});
    Names[Each.Address] = Each.Name;
  }
  for (const sim::Variable &Each : Kernel.Variables) {
    std::vector<uint8_t> &Bytes =
        runtime().Variables.try_emplace(Each.Symbol, Each.Initial).first->second;
    Bytes.resize(Each.Bytes);
    Global.place(Each.Address, Bytes);
    Names[Each.Address] = Each.Symbol;
    Launch.Buffers.push_back({Each.Symbol, std::bit_cast<uint64_t>(Bytes.data()), Bytes.size()});
  }
  const Dim3 &Grid = Launch.Shape.Grid;
  for (uint64_t Block = 0; Block < volume(Grid); ++Block) {
    const Dim3 Index{static_cast<uint32_t>(Block % Grid[0]),
                     static_cast<uint32_t>(Block / Grid[0] % Grid[1]),
                     static_cast<uint32_t>(Block / Grid[0] / Grid[1])};
    const sim::BlockRecord Record =
        sim::runBlock(Kernel, Input, Index, Global, nullptr, MostStepsInABlock);
    if (Global.Stray)
      throw Error("it reaches " + describe(*Global.Stray, Launch.Buffers));
    requireSound(Kernel, Record);
  }
  std::set<std::string> Updated;
  for (const sim::Word Address : Global.Updated)
    Updated.insert(Names[Address]);
  return Updated;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own names.
#pragma GCC visibility push(default)
extern "C" {

void *simulatedBuffer(size_t Bytes, char Kind, size_t ElementBytes, double Low, double High) {
  Runtime &State = runtime();
  uint8_t *Start = arena() + State.UsedBytes + GapBytes;
  State.UsedBytes += (Bytes / GapBytes + 2) * GapBytes;
  if (State.UsedBytes > ArenaBytes)
    throw Error("the test's buffers are too large");
  State.Buffers.push_back({fmt::format("buffer {}", State.Buffers.size() + 1),
                           std::bit_cast<uint64_t>(Start), Bytes, Kind, ElementBytes});
  if (State.Seeded)
    seed(State.Buffers.back(), Low, High);
  return Start;
}

void cudaFillSymbol(const void *Symbol, const uint8_t *From, size_t Bytes) {
  runtime().Variables[runtime().Symbols.at(Symbol)].assign(From, From + Bytes);
}

int cudaConfigureCall(Dim3 Grid, Dim3 Block, size_t SharedBytes, void *) {
  runtime().Next = {.Shape = {Grid, Block, static_cast<uint32_t>(SharedBytes)}};
  return 0;
}

int cudaSetupArgument(const void *Value, size_t Bytes, size_t Offset) {
  std::vector<uint8_t> &Packed = runtime().Next.Arguments;
  Packed.resize(Offset + Bytes);
  std::memcpy(&Packed[Offset], Value, Bytes);
  return 0;
}

int cudaLaunch(const void *Kernel) {
  Runtime &State = runtime();
  State.Next.Symbol = State.Symbols.at(Kernel);
  State.Next.Buffers = State.Buffers;
  (*State.OnLaunch)(State.Next);
  return 0;
}

void *__cudaRegisterFatBinary(void *Binary) { return Binary; }
void __cudaUnregisterFatBinary(void *) {}
void __cudaRegisterFunction(void *, const void *Handle, const char *, const char *Symbol) {
  runtime().Symbols[Handle] = Symbol;
}
void __cudaRegisterVar(void *, const void *Handle, const char *, const char *Symbol) {
  runtime().Symbols[Handle] = Symbol;
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace gpuopt::test
