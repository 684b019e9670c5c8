#include "runtime/replay/Workspace.h"

#include "runtime/replay/CapsulePlan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuopt::replay {
using kernels::Tally;

Workspace::Workspace(Tools &Shared, const Capsule &Saved, const Textures &Images,
                     const LoadRequest &Request, const Program &Original)
    : Shared(Shared), Images(Images), Atol(Request.Atol), Results(Saved.Regions.size()) {
  for (const Region &Memory : Saved.Regions) {
    const size_t Index = Areas.size();
    const BufferUse Use =
        Memory.Elements ? useOf(Saved.Arrays[Memory.Elements->Array]) : useOf(Memory, Request);
    Areas.push_back({Memory.Bytes, Use,
                     Use.WriteOnly ? Snapshot::ofPoison(Shared, Memory.Bytes)
                                   : Snapshot::ofFile(Shared, Memory.File, Memory.Bytes)});
    restore(Original, Index);
    Shared.digest(Original.Addresses[Index], Memory.Bytes, Results.at(Index));
  }
  const std::vector<Tally> Digests = Results.collect();
  for (size_t I = 0; I < Areas.size(); ++I)
    Areas[I].StartDigest = Digests[I].Digest;
}

bool Workspace::keepReference(const Program &Original) {
  std::vector<size_t> Changed = changedInputs(Original);
  const bool Observable = !Changed.empty();
  if (!Observable) {
    // The kernel wrote what was there already, so any region may be one that a twin rounds anew.
    Changed.resize(Areas.size());
    std::iota(Changed.begin(), Changed.end(), 0);
  }
  // A start is needed for every sample and a reference once a trial, so starts get room first.
  for (const size_t I : Changed)
    Areas[I].Start.keepOnDevice();
  for (const size_t I : Changed)
    Areas[I].Reference = Snapshot::ofDevice(Shared, Original.Addresses[I], Areas[I].Bytes);
  measureOutputs(Original);
  return Observable;
}

void Workspace::measureOutputs(const Program &Original) {
  for (size_t I = 0; I < Areas.size(); ++I) {
    const Area &Output = Areas[I];
    if (!Output.Reference || Output.Use.Type == ValueType::Integer)
      continue;
    Output.Start.forEachPiece([&](CUdeviceptr Before, uint64_t Offset, uint64_t Bytes) {
      Shared.sumSquares(Original.Addresses[I] + Offset, Before, Bytes, Output.Use.Type,
                        Results.at(I));
    });
  }
  const std::vector<Tally> Sums = Results.collect();
  for (size_t I = 0; I < Areas.size(); ++I)
    if (Sums[I].Count != 0 && std::isfinite(Sums[I].Squares))
      Areas[I].Rms = std::sqrt(Sums[I].Squares / static_cast<double>(Sums[I].Count));
}

bool Workspace::feedsBack() const {
  return std::ranges::any_of(
      Areas, [](const Area &Memory) { return Memory.Reference && !Memory.Use.WriteOnly; });
}

void Workspace::reset(const Program &Kernel) {
  for (size_t I = 0; I < Areas.size(); ++I)
    if (Areas[I].Reference)
      restore(Kernel, I);
  // This also gives a new module's variables their captured values.
  for (const size_t I : changedInputs(Kernel))
    restore(Kernel, I);
  arrange(Kernel.Layout);
  finish();
}

void Workspace::rewind(const Program &Kernel) {
  for (size_t I = 0; I < Areas.size(); ++I)
    if (Areas[I].Reference && !Areas[I].Use.WriteOnly)
      restore(Kernel, I);
  arrange(Kernel.Layout);
  finish();
}

std::vector<Difference> Workspace::compare(const Program &Kernel) {
  const std::vector<size_t> Overwritten = changedInputs(Kernel);
  for (size_t I = 0; I < Areas.size(); ++I) {
    const Area &Output = Areas[I];
    if (!Output.Reference)
      continue;
    Output.Reference->forEachPiece([&](CUdeviceptr Expected, uint64_t Offset, uint64_t Bytes) {
      Shared.compare(Kernel.Addresses[I] + Offset, Expected, Bytes, Output.Use.Type, Output.Rms,
                     Atol, Results.at(I));
    });
  }
  std::vector<Difference> Found;
  for (const Tally &Result : Results.collect())
    Found.push_back({Result.Count != 0, Result.MaxError, Result.MaxExcess});
  for (const size_t I : Overwritten)
    Found[I] = Difference::total();
  return Found;
}

std::vector<size_t> Workspace::changedInputs(const Program &Kernel) {
  arrange({});
  Images.readSurfaces();
  for (size_t I = 0; I < Areas.size(); ++I)
    if (!Areas[I].Reference)
      Shared.digest(Kernel.Addresses[I], Areas[I].Bytes, Results.at(I));
  const std::vector<Tally> Digests = Results.collect();
  std::vector<size_t> Changed;
  for (size_t I = 0; I < Areas.size(); ++I)
    if (!Areas[I].Reference && Digests[I].Digest != Areas[I].StartDigest)
      Changed.push_back(I);
  return Changed;
}

void Workspace::restore(const Program &Kernel, size_t Index) {
  const Region Memory{.Address = Kernel.Addresses[Index], .Bytes = Areas[Index].Bytes};
  std::erase_if(Transposed,
                [&](const Rearrangement &Matrix) { return Memory.contains(Matrix.Address); });
  Areas[Index].Start.writeTo(Memory.Address);
  Images.fillArray(Memory.Address);
}

static bool has(const std::vector<Rearrangement> &Matrices, const Rearrangement &Matrix) {
  return std::ranges::find(Matrices, Matrix) != Matrices.end();
}

void Workspace::arrange(const std::vector<Rearrangement> &Wanted) {
  for (const Rearrangement &Matrix : std::vector(Transposed)) {
    if (has(Wanted, Matrix))
      continue;
    Shared.transpose(Matrix.Address, Matrix.Columns, Matrix.Rows, Matrix.ElementBytes);
    std::erase(Transposed, Matrix);
  }
  for (const Rearrangement &Matrix : Wanted) {
    if (has(Transposed, Matrix))
      continue;
    Shared.transpose(Matrix.Address, Matrix.Rows, Matrix.Columns, Matrix.ElementBytes);
    Transposed.push_back(Matrix);
  }
}

} // namespace gpuopt::replay
