// `oracle FIRST` tells which versions of a pair, from FIRST on, behave otherwise than the original.
// It shares no code with gpuopt, and launches each version through that version's own host code.
// It prints a line for each, and ends at one that faults or hangs.
#include "oracle.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

int Setting = 0;

namespace {

struct Scenario {
  int Setting;
  bool OtherData; ///< Inputs of both signs, and an output that does not start at zero.
};
constexpr Scenario Scenarios[] = {{0, false}, {0, true}, {1, false}, {1, true}, {2, true}};

constexpr size_t SlotFloats = size_t{1} << 23;
constexpr size_t MarginFloats = size_t{1} << 16;
constexpr float Canary = 12345;
constexpr float Tolerance = 2e-4F;
constexpr unsigned SecondsForAVersion = 15;

float *Slots = nullptr;
bool OtherData = false;
size_t OutputFloats = 0;

__global__ void fill(float *Slot, size_t Count, float Low, float Width, float Margin,
                     unsigned Seed) {
  const size_t At = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  unsigned Lot = (At + Seed) * 2654435761U;
  Lot = (Lot ^ Lot >> 15) * 2246822519U;
  Lot = (Lot ^ Lot >> 13) * 3266489917U;
  if (At < Count + 2 * MarginFloats)
    Slot[At] = At - MarginFloats < Count ? Low + Width * (Lot >> 9) / (1 << 23) : Margin;
}

__global__ void soilShared(int Floats) {
  extern __shared__ float Shared[];
  for (int I = threadIdx.x; I < Floats; I += blockDim.x)
    static_cast<volatile float *>(Shared)[I] = 1e30F;
}

float *filled(unsigned Index, size_t Count, float Low, float Width, float Margin) {
  require(Count + 2 * MarginFloats <= SlotFloats ? cudaSuccess : cudaErrorMemoryAllocation);
  float *Slot = Slots + Index * SlotFloats;
  fill<<<(Count + 2 * MarginFloats) / 256 + 1, 256>>>(Slot, Count, Low, Width, Margin, Index << 26);
  return Slot + MarginFloats;
}

/// With its margins.
std::vector<float> outputOf(Version Run, const Scenario &On) {
  Setting = On.Setting;
  OtherData = On.OtherData;
  Run(0, nullptr);
  std::vector<float> Host(OutputFloats + 2 * MarginFloats);
  require(cudaMemcpy(Host.data(), Slots + 2 * SlotFloats, Host.size() * sizeof(float),
                     cudaMemcpyDeviceToHost));
  return Host;
}

struct Reference {
  explicit Reference(std::vector<float> Output) : Values(std::move(Output)) {
    std::vector<float> Sizes;
    for (size_t I = MarginFloats; I < Values.size() - MarginFloats; ++I)
      Sizes.push_back(std::isfinite(Values[I]) ? std::abs(Values[I]) : 0);
    std::nth_element(Sizes.begin(), Sizes.begin() + Sizes.size() / 2, Sizes.end());
    Median = Sizes[Sizes.size() / 2];
  }

  /// Empty if Output agrees.
  std::string differenceOf(const std::vector<float> &Output) const {
    for (size_t I = 0; I < Values.size(); ++I)
      if (std::isfinite(Values[I]) &&
          !(std::abs(Output[I] - Values[I]) <= Tolerance * std::max(std::abs(Values[I]), Median)))
        return "element " + std::to_string(static_cast<long>(I - MarginFloats)) + " is " +
               std::to_string(Output[I]) + " for " + std::to_string(Values[I]);
    return "";
  }

  std::vector<float> Values;
  float Median = 0;
};

} // namespace

void require(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  std::printf("%s\n", cudaGetErrorString(Status));
  std::fflush(stdout);
  _exit(1);
}

Buffers::Buffers(size_t InCount, size_t OutCount) {
  const bool Signed = OtherData && TakesSigns;
  a = filled(0, InCount, Signed ? -1.5F : 0.5F, Signed ? 3 : 1, NAN);
  b = filled(1, InCount, Signed ? -1.5F : 0.5F, Signed ? 3 : 1, NAN);
  out = filled(2, OutputFloats = OutCount, OtherData ? -1 : 0, OtherData ? 2 : 0, Canary);
}

void beforeLaunch() {
  int Bytes = 0;
  require(cudaDeviceGetAttribute(&Bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  require(cudaFuncSetAttribute(soilShared, cudaFuncAttributeMaxDynamicSharedMemorySize, Bytes));
  soilShared<<<1024, 256, Bytes>>>(Bytes / sizeof(float));
}

int main(int, char **Words) {
  require(cudaMalloc(&Slots, 3 * SlotFloats * sizeof(float)));
  std::vector<Reference> Expected;
  for (const Scenario &Each : Scenarios)
    Expected.emplace_back(outputOf(Versions[0], Each));
  std::printf("ready\n");
  for (const Version *Next = Versions + std::atoi(Words[1]); *Next; ++Next) {
    std::fflush(stdout);
    alarm(SecondsForAVersion);
    std::string Verdict;
    for (size_t I = 0; I < Expected.size() && Verdict.empty(); ++I)
      if (Verdict = Expected[I].differenceOf(outputOf(*Next, Scenarios[I])); !Verdict.empty())
        Verdict += " in scenario " + std::to_string(I);
    std::printf("%s\n", Verdict.empty() ? "same" : Verdict.c_str());
  }
}
