/// Listens to the driver through CUPTI, and hands each event to the part that it concerns.
#pragma once

#include "runtime/record/Activity.h"
#include "runtime/record/Capturer.h"
#include "runtime/record/CardTurn.h"
#include "runtime/record/EarlyFlush.h"
#include "runtime/record/GraphTable.h"
#include "runtime/record/InPlaceMeter.h"
#include "runtime/record/PowerLog.h"
#include "runtime/record/SettingsReader.h"
#include "runtime/record/UnitList.h"

namespace gpuopt::record {

struct Outcome {
  std::optional<std::string> Session; ///< Set if a kernel was launched and recorded.
  std::optional<std::string> Failure;
  bool UsedGpu = false;
  bool GpuIsExclusive = false;
};

/// Must never be destroyed once it has been started.
class Recorder {
public:
  /// Throws Error for a malformed filter.
  Recorder(const Settings &Asked, UnitList &Units) : Asked(Asked), Units(Units), Filter(Asked) {}

  /// Throws Error if CUPTI is missing, taken or unfit.
  void start();

  /// Ignores all further events. Takes no lock, so the child of a fork may call it.
  void abandon() { Listening = false; }

  Outcome finish();

private:
  /// What exists only once a kernel has been launched.
  struct Output {
    Output(Recorder &Owner)
        : Folder(Owner.Asked), Kernels(Folder, Owner.Filter),
          Capsules(Owner.Asked, Folder, Owner.Memory, Owner.Textures, Owner.Gate),
          Power(Folder.path()) {}

    ProcessFolder Folder;
    KernelTable Kernels;
    Capturer Capsules;
    PowerLog Power;
  };

  using Handler = void (Recorder::*)(CUpti_CallbackId, const CUpti_CallbackData &);

  void subscribe();
  void listen(std::span<const CUpti_CallbackId> Ids, Handler OnCall);
  void listenForCapture();
  static void CUPTIAPI dispatch(void *Self, CUpti_CallbackDomain Domain, CUpti_CallbackId Id,
                                const void *Data);

  void onResource(CUpti_CallbackId Id, const CUpti_ResourceData &Data);
  void onLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onGraphLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onGraphChange(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onModuleLoad(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onAcquire(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onRelease(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onBeginCapture(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onEndCapture(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onSetting(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onWait(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void onActivity(std::vector<Activity> &Batch, uint64_t Dropped);

  /// Creates the process folder on first use. Throws Error, and stops listening, if it cannot.
  Output &output();
  uint32_t describeCurrentDevice(CUcontext Context);
  Target resolve(CUfunction Handle, const CUpti_CallbackData &Site);
  void beforeLaunch(const Launch &Call, const CUpti_CallbackData &Site);
  void afterGraph(CUgraphExec Graph, CUstream Stream, const CUpti_CallbackData &Site);
  enum class Captured : uint8_t { Yes, TooLarge, No };
  /// Notes the capsule's caveats, or why there is none.
  Captured capture(const std::function<Capsule()> &Describe, const Target &Launched,
                   const Turn &Counted, const Occasion &When);

  /// Deletes the capsules of colder kernels if there is no room for a kernel's first.
  std::vector<Note> store(const Capsule &Contents, const Target &Launched, const Turn &Counted,
                          const Occasion &When);

  const Settings &Asked;
  UnitList &Units;
  LaunchFilter Filter;
  CUpti_SubscriberHandle Subscriber = nullptr;
  std::vector<Handler> Handlers; ///< By callback id.
  std::atomic<bool> Listening = false;
  std::atomic<bool> UsedGpu = false;
  std::atomic<bool> GpuIsExclusive = false;
  ModuleTable Modules;
  MemoryTable Memory;
  TextureTable Textures;
  GraphTable Graphs;
  SettingsReader Configuration;
  EarlyFlush Flush;
  CaptureGate Gate;
  InPlaceMeter InPlace{Asked, Memory};
  std::optional<CardTurn> SharedCard;

  std::atomic<Output *> Out = nullptr;
  std::mutex Lock; ///< Guards the making of Out, and the members below.
  std::optional<std::string> Failure;
  std::set<uint32_t> DescribedDevices;
  std::vector<layout::Event> EarlyCopies;
  uint64_t EarlyDropped = 0;
};

} // namespace gpuopt::record
