#include "runtime/replay/Workspace.h"

#include "runtime/replay/CapsulePlan.h"
#include "runtime/replay/kernels/Elements.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace gpuopt::replay {
using kernels::Change;
using kernels::Comparison;
using kernels::Survey;

Workspace::Workspace(Tools &Shared, const Capsule &Saved, const Textures &Images,
                     const LoadRequest &Request, const Program &Original, uint64_t PageBytes)
    : Shared(Shared), Images(Images), Regions(Saved.Regions), Zones(Shared),
      Digests(Regions.size()), Comparisons(Regions.size()) {
  for (const Region &Memory : Regions) {
    const BufferUse Use = Memory.Elements ? replay::useOf(Saved.Arrays[Memory.Elements->Array])
                                          : replay::useOf(Memory, Request);
    Areas.push_back({Memory.Bytes, Use,
                     Use.WriteOnly ? Snapshot::ofPoison(Shared, Memory.Bytes)
                                   : Snapshot::ofFile(Shared, Memory.File, Memory.Bytes)});
    restore(Original, Areas.size() - 1);
  }
  for (const Gap &Each : gapsBetween(Regions, PageBytes))
    if (std::ranges::none_of(Saved.VirtualTables, [&](const Region &Table) {
          return Table.Address - Each.Range.Address < Each.Range.Bytes;
        }))
      Zones.add({.Place = Each});
  digestStart(Original);
}

Workspace::Workspace(Workspace &Base, const Program &Original, const VariedRequest &Request,
                     const std::vector<double> &Magnitudes)
    : Shared(Base.Shared), Images(Base.Images), Regions(Base.Regions), Zones(Shared),
      Digests(Regions.size()), Comparisons(Regions.size()) {
  Base.reset(Original);
  const auto IsHostile = [&](size_t I) {
    return Request.Rubbish && !holdsIndices(Base.useOf(I)) && !Base.useOf(I).FloatsSteer;
  };
  for (size_t I = 0; I < Regions.size(); ++I) {
    const uint64_t Address = Original.Addresses[I];
    const uint64_t Bytes = bytesBefore(Request.Ends, Regions[I]);
    const BufferUse &Use = Base.useOf(I);
    if (Request.Data != InputData::Captured && mayGetOtherData(Use)) {
      Shared.change(Address, Bytes, formatOf(Use),
                    Request.Data == InputData::Jittered ? Change::Jitter : Change::Signed,
                    madeUpSize(Magnitudes[I], Request.Data, Base.isOutput(I)), I);
      Images.fillArray(Address);
    }
    Areas.push_back({Bytes, Use,
                     Use.WriteOnly ? Snapshot::ofPoison(Shared, Bytes)
                                   : Snapshot::ofDevice(Shared, Address, Bytes)});
    if (Bytes < Regions[I].Bytes)
      Zones.add({.Place = {{Address + Bytes, Regions[I].Bytes - Bytes}, I},
                 .Hostile = IsHostile(I),
                 .IsTail = true});
  }
  for (const Guards::Zone &Each : Base.Zones.zones())
    Zones.add({.Place = Each.Place, .Hostile = IsHostile(Each.Place.Neighbour)});
  digestStart(Original);
}

void Workspace::digestStart(const Program &Original) {
  Zones.fill();
  for (size_t I = 0; I < Areas.size(); ++I)
    Shared.digest(Original.Addresses[I], Areas[I].Bytes, Digests.at(I));
  const std::vector<uint64_t> Found = Digests.collect();
  for (size_t I = 0; I < Areas.size(); ++I)
    Areas[I].StartDigest = Found[I];
}

void Workspace::keepStart(size_t Index) {
  if (!std::exchange(Areas[Index].StartIsKept, true))
    Areas[Index].Start.keepOnDevice();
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
    keepStart(I);
  for (const size_t I : Changed)
    Areas[I].Reference = Snapshot::ofDevice(Shared, Original.Addresses[I], Areas[I].Bytes);
  return Observable;
}

std::vector<Survey> Workspace::surveyOutputs(const Program &Kernel) {
  Tallies<Survey> Found(Areas.size());
  for (size_t I = 0; I < Areas.size(); ++I)
    if (isOutput(I))
      Areas[I].Start.forEachPiece([&](CUdeviceptr Before, uint64_t Offset, uint64_t Bytes) {
        Shared.survey(Kernel.Addresses[I] + Offset, Before, Bytes, formatOf(useOf(I)), Found.at(I));
      });
  return Found.collect();
}

std::vector<Survey> Workspace::surveyInputs(const Program &Kernel) {
  // Whoever asks is about to change the inputs, time and again.
  for (size_t I = 0; I < Areas.size(); ++I)
    keepStart(I);
  reset(Kernel);
  Tallies<Survey> Found(Areas.size());
  for (size_t I = 0; I < Areas.size(); ++I)
    if (!useOf(I).WriteOnly && useOf(I).Type != ValueType::Integer)
      Shared.survey(Kernel.Addresses[I], 0, Areas[I].Bytes, formatOf(useOf(I)), Found.at(I));
  return Found.collect();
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
  Zones.fill();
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

std::vector<Comparison> Workspace::compare(const Program &Kernel,
                                           const std::vector<kernels::Yardstick> &Allowed) {
  const auto Against = [&](const Snapshot &Wanted, size_t I, const kernels::Yardstick &Rule) {
    const CUdeviceptr Moves = Areas[I].Moves && Rule.Gain > 0 ? Areas[I].Moves->address() : 0;
    Wanted.forEachPiece([&](CUdeviceptr Expected, uint64_t Offset, uint64_t Bytes) {
      Shared.compare(Kernel.Addresses[I] + Offset, Expected, Bytes, Offset, Moves, Rule,
                     Comparisons.at(I));
    });
  };
  for (const size_t I : changedInputs(Kernel))
    Against(Areas[I].Start, I, Allowed[I]);
  for (size_t I = 0; I < Areas.size(); ++I)
    if (const std::optional<Snapshot> &Reference = Areas[I].Reference)
      Against(*Reference, I, Allowed[I]);
  return Comparisons.collect();
}

std::vector<uint64_t> Workspace::digestOutputs(const Program &Kernel, bool Ordered) {
  const auto Digest = Ordered ? &Tools::digest : &Tools::digestUnordered;
  for (size_t I = 0; I < Areas.size(); ++I)
    if (isOutput(I))
      (Shared.*Digest)(Kernel.Addresses[I], Areas[I].Bytes, Digests.at(I));
  return Digests.collect();
}

Element Workspace::elementAt(const Program &Kernel, size_t Index, uint64_t Offset) const {
  const Area &Memory = Areas[Index];
  const uint64_t Bytes =
      std::min<uint64_t>(kernels::bytesOf(formatOf(Memory.Use)), Memory.Bytes - Offset);
  const auto Read = [&](CUdeviceptr From) {
    uint64_t Bits = 0;
    std::memcpy(&Bits, download(From, Bytes).data(), Bytes);
    return Bits;
  };
  const auto ReadIn = [&](const Snapshot &Content) {
    uint64_t Bits = 0;
    Content.forEachPiece([&](CUdeviceptr Piece, uint64_t From, uint64_t PieceBytes) {
      if (Offset - From < PieceBytes)
        Bits = Read(Piece + (Offset - From));
    });
    return Bits;
  };
  const uint64_t Start = ReadIn(Memory.Start);
  return {Offset, Start, Memory.Reference ? ReadIn(*Memory.Reference) : Start,
          Read(Kernel.Addresses[Index] + Offset)};
}

void Workspace::nudge(const Program &Kernel, double FloatSteps, double DoubleSteps, uint64_t Seed) {
  reset(Kernel);
  for (size_t I = 0; I < Areas.size(); ++I) {
    const BufferUse &Use = useOf(I);
    if (Use.WriteOnly || (Use.Type != ValueType::Float && Use.Type != ValueType::Double))
      continue;
    Shared.change(Kernel.Addresses[I], Areas[I].Bytes, formatOf(Use), Change::Nudge,
                  Use.Type == ValueType::Float ? FloatSteps : DoubleSteps,
                  ((Seed + 1) * Areas.size()) + I);
    Images.fillArray(Kernel.Addresses[I]);
  }
}

void Workspace::noteMoves(const Program &Kernel) {
  Images.readSurfaces();
  for (size_t I = 0; I < Areas.size(); ++I) {
    Area &Output = Areas[I];
    if (!Output.Reference)
      continue;
    if (!Output.Moves) {
      Output.Moves = spareMemory(Output.Bytes + kernels::MoveBytes);
      if (!Output.Moves)
        continue;
      GPUOPT_CU(cuMemsetD8Async)(Output.Moves->address(), 0, Output.Moves->bytes(), nullptr);
    }
    Output.Reference->forEachPiece([&](CUdeviceptr Expected, uint64_t Offset, uint64_t Bytes) {
      Shared.noteMoves(Kernel.Addresses[I] + Offset, Expected, Bytes, Offset,
                       Output.Moves->address(), formatOf(Output.Use));
    });
  }
  finish();
}

std::vector<size_t> Workspace::changedInputs(const Program &Kernel) {
  arrange({});
  Images.readSurfaces();
  for (size_t I = 0; I < Areas.size(); ++I)
    if (!isOutput(I))
      Shared.digest(Kernel.Addresses[I], Areas[I].Bytes, Digests.at(I));
  const std::vector<uint64_t> Found = Digests.collect();
  std::vector<size_t> Changed;
  for (size_t I = 0; I < Areas.size(); ++I)
    if (!isOutput(I) && Found[I] != Areas[I].StartDigest)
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
