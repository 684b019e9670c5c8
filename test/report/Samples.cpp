#include "test/report/Samples.h"

#include <cmath>

namespace gpuopt {

static Speedup timed(double Value) {
  return {
      .Value = Value, .Low = Value * 0.99, .High = Value * 1.01, .Agreement = Outputs::Identical};
}

static Roofline rooflineAt(double Intensity, double Gops) {
  return {.Bound = "l2",
          .Utilisation = 0.81,
          .Operations = "fp32",
          .GopsPerSecond = Gops,
          .Levels = {{"l1", 6.4e9, Basis::Counted, Intensity / 8, 0.19},
                     {"l2", 3.2e9, Basis::Hardware, Intensity / 4, 0.81},
                     {"dram", 8e8, Basis::Modelled, Intensity, 0.25}}};
}

static Finding uncoalesced() {
  return {.Rule = "uncoalesced-access",
          .Where = {"add.cu", 7, 20},
          .SourceLine = "\tout[x * n + y] = (left[x * n + y] + right[x * n + y]);",
          .Message = "each warp reads 32 sectors where 4 would do",
          .Advice = "let threadIdx.x choose the column",
          .Certain = true};
}

static KernelReport addKernel() {
  Finding Found = uncoalesced();
  Found.Related = {{"add.cu", 9, 3}};
  Found.Gain = timed(2);
  Found.Worthwhile = true;
  Found.ProgramSpeedup = 1.67;
  Found.Alternatives = {{"load four floats at once", timed(1.2)},
                        {"transpose the input", std::nullopt, "the twin's output differed"}};
  return {.Name = "add",
          .File = "add.cu",
          .Line = 4,
          .Launches = 8,
          .TimeUs = 1000,
          .TotalUs = 8000,
          .Share = 0.8,
          .Launch = LaunchShape{{256, 1024, 1}, {32, 8, 1}},
          .Uses = Resources{.Registers = 16, .StaticSharedBytes = 4224},
          .Replay = ReplayCheck{1002, 1004, Outputs::Identical},
          .Operations = Counts{.Fp32 = 67108864, .Int = 402653184, .SamplingError = 0.012},
          .Roof = rooflineAt(0.083, 67),
          .Findings = {Found}};
}

static KernelReport relaxKernel() {
  Finding Reload{.Rule = "redundant-access",
                 .Where = {"relax.cu", 12, 5},
                 .SourceLine = "    out[i] += weight[k] * in[i + k];",
                 .Message = "out[i] is loaded and stored in each of 64 iterations",
                 .Advice = "mark out as __restrict__",
                 .Gain = timed(12),
                 .Worthwhile = true,
                 .ProgramSpeedup = 1.16};
  Reload.Gain->Assumes = "in and out never overlap";
  Finding Promotion{.Rule = "double-promotion",
                    .Where = {"relax.cu", 14, 12},
                    .SourceLine = "  out[i] = 0.5 * out[i];",
                    .Message = "the literal 0.5 makes this product a double",
                    .Advice = "write 0.5f",
                    .Gain = Speedup{1.01, 0.99, 1.02, Basis::Timed, Outputs::Close, 2.4e-7},
                    .Worthwhile = false,
                    .ProgramSpeedup = 1.001};
  Speedup Both = timed(12.5);
  Both.Assumes = Reload.Gain->Assumes;
  return {.Name = "relax<float, 64>",
          .File = "relax.cu",
          .Line = 8,
          .Launches = 1,
          .TimeUs = 1500,
          .TotalUs = 1500,
          .Share = 0.15,
          .Roof = rooflineAt(14, 1400),
          .Findings = {Reload, Promotion},
          .Combined = CombinedFix{{Reload.Advice, "unroll the loop"}, Both}};
}

static KernelReport unreplayedKernel() {
  return {.Name = "scan",
          .Launches = 100,
          .TimeUs = 5,
          .TotalUs = 500,
          .Share = 0.05,
          .Findings = {{.Rule = "bank-conflict",
                        .Where = {"scan.cu", 30, 0},
                        .Message = "each warp takes 32 wavefronts where 1 would do",
                        .Advice = "pad tile by one float"}},
          .Notes = {{"no-capsule", "its memory is larger than the capture budget"}}};
}

Analysis measuredSample() {
  return {.Version = "0.1.0",
          .Gpu = Device{.Name = "Made-up GPU",
                        .Capability = 90,
                        .DriverVersion = 13000,
                        .Multiprocessors = 100,
                        .L2Bytes = 50 << 20,
                        .MemoryBytes = 80ULL << 30},
          .Peaks = Ceilings{.Dram = 3000,
                            .L2 = 5500,
                            .L1 = 30000,
                            .Fp16 = 120000,
                            .Fp32 = 60000,
                            .Fp64 = 30000,
                            .Int = 30000,
                            .Tensor = 600000},
          .Program = ProgramReport{{"./app", "--size", "8192"}, 10000, 4200, 16000, 2.16},
          .Kernels = {addKernel(), relaxKernel(), unreplayedKernel()},
          .Notes = {{"no-counter-permission", "hardware counters are for administrators only"}}};
}

static LaneMap strided(int64_t Stride, unsigned Cost) {
  LaneMap Map{.Bytes = 4, .Cost = Cost};
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Map.Offsets.push_back(Lane * Stride);
  return Map;
}

static void addDetails(KernelReport &Add) {
  Add.TimeNoise = 0.004;
  Add.Imbalance = 1.31;
  Add.Stalls = {{"add.cu", 7, 0.91, "long_scoreboard"}, {"add.cu", 6, 0.03, "wait"}};
  Add.FixedRoof = rooflineAt(0.33, 134);
  Add.Source = {
      {"add.cu", 4,
       "__global__ void add(const float *left, const float *right, float *out, int n) {"},
      {"add.cu", 5, "  const int x = blockIdx.x * blockDim.x + threadIdx.x;", 0.2},
      {"add.cu",
       6,
       "  const int y = blockIdx.y * blockDim.y + threadIdx.y;",
       0.2,
       {},
       {},
       0.03,
       "wait"},
      {"add.cu", 7, Add.Findings[0].SourceLine, 0.55, 2.01e8, {}, 0.91, "long_scoreboard"},
      {"util.h", 40, "  tile[i] = value;", 0.05, {}, 4.2e6, 0.06, "selected"}};
  Add.Findings[0].Warp = {"global", strided(32768, 32), strided(4, 4)};
  Add.Findings[0].Edit = {.Diff = "--- a/add.cu\n+++ b/add.cu\n@@ -5,2 +5,2 @@\n"
                                  "-  const int x = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                  "+  const int x = blockIdx.y * blockDim.y + threadIdx.y;\n"
                                  " // Rows first.\n",
                          .Risk = "the grid must be sized to match"};
  Add.Findings[0].Alternatives[0].Edit = {.Diff = "-float v;\n+float4 v;\n"};
}

Analysis fullSample() {
  Analysis Results = measuredSample();
  addDetails(Results.Kernels[0]);
  Results.Kernels[2].Findings[0].Warp = {"shared", strided(128, 32), strided(132, 1)};
  ProgramReport &Program = *Results.Program;
  Program.Shares = {0.625, 0.2625, 0.1125};
  Program.Copies = {{"to-device", true, 12, 96'000'000, 4000}, {"to-host", false, 1, 4096, 200}};
  Program.Advice = {{"pageable-copies", "12 copies use pageable memory",
                     "allocate the host's buffers with cudaMallocHost", 0.25}};
  Program.Ranks = {{0, "node1", "GPU-0a1b2c3d-0000", 60, 6500, 2100, 8000},
                   {1, "node2", "GPU-4e5f6a7b-0000", 49, 3500, 2100, 8000}};
  Program.StartUpUs = 800;
  Program.Imbalance = 1.3;
  Program.Power = {40, 412, 655, 700, 6.6, 1890, 1410, 2619, 71};
  return Results;
}

Analysis staticSample() {
  return {.Kernels = {{.Name = "add", .File = "add.cu", .Line = 4, .Findings = {uncoalesced()}}}};
}

Analysis crowdedSample(unsigned Count) {
  Analysis Results = measuredSample();
  Results.Kernels.assign(Count, addKernel());
  for (unsigned I = 0; I < Count; ++I) {
    KernelReport &Kernel = Results.Kernels[I];
    const double Spread = std::min(1.0, I / 40.0);
    const double Intensity = std::pow(10, 1.5 * Spread * std::sin(I * 1.7));
    Kernel.Name = "stage<" + std::to_string(I) + ">";
    Kernel.Share = Count == 1 ? 0.8 : 0.14 / (I + 1);
    Kernel.Findings[0].Advice += " in stage " + std::to_string(I);
    Kernel.Launches = 1 + I * 37 % 101;
    Kernel.Roof = rooflineAt(Intensity, 300 * Intensity * std::pow(4, Spread * std::cos(I)));
  }
  return Results;
}

} // namespace gpuopt
