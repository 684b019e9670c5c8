#include "runtime/record/Recorder.h"

#include "runtime/cuda/Cupti.h"
#include "runtime/cuda/DeviceInfo.h"
#include "runtime/record/Callbacks.h"
#include "runtime/record/Guest.h"
#include "runtime/record/Skipped.h"

#include <fmt/core.h>

#include <utility>

namespace gpuopt::record {

/// The copies before the first launch wait in memory, as there is no folder yet.
static constexpr size_t MostEarlyCopies = 1 << 18;

static bool isEntry(const CUpti_CallbackData &Site) { return Site.callbackSite == CUPTI_API_ENTER; }

static CUresult resultOf(const CUpti_CallbackData &Site) {
  return *static_cast<const CUresult *>(Site.functionReturnValue);
}

static std::string folderRemedy(const std::exception &Cause) {
  return fmt::format("{}. Set GPUOPT_DIR to a writable folder with room", Cause.what());
}

/// CUPTI 13's CUpti_SubscriberParams, which the headers of CUDA 12 lack, and those of 13.2 extend.
struct SubscriberNames {
  size_t StructBytes;
  const char *Own;
  char *Holder;
  size_t HolderBytes;
};

void Recorder::subscribe() {
  std::array<char, 256> Holder{};
  SubscriberNames Names{sizeof Names, "gpuopt", Holder.data(), Holder.size() - 1};
  using WithNames =
      CUptiResult (*)(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *, SubscriberNames *);
  const CUptiResult Result =
      cuptiRelease() >= 13000 ? reinterpret_cast<WithNames>(cuptiSymbol("cuptiSubscribe_v2"))(
                                    &Subscriber, dispatch, this, &Names)
                              : GPUOPT_CUPTI_UNCHECKED(cuptiSubscribe)(&Subscriber, dispatch, this);
  if (Result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    throw Error(fmt::format("{} holds CUPTI, which serves one tool at a time. Run the program "
                            "without it, or set GPUOPT=off",
                            Holder.front() ? Holder.data() : "another tool"));
  if (Result != CUPTI_SUCCESS)
    throw CuptiError(Result, "cuptiSubscribe");
}

void Recorder::listen(std::span<const CUpti_CallbackId> Ids, Handler OnCall) {
  for (const CUpti_CallbackId Id : Ids) {
    Handlers.resize(std::max<size_t>(Handlers.size(), Id + 1));
    Handlers[Id] = OnCall;
    GPUOPT_CUPTI(cuptiEnableCallback)(1, Subscriber, CUPTI_CB_DOMAIN_DRIVER_API, Id);
  }
}

void Recorder::listenForCapture() {
  listen(MemoryTable::acquiringCallbacks(), &Recorder::onAcquire);
  listen(MemoryTable::releasingCallbacks(), &Recorder::onRelease);
  listen(TextureTable::acquiringCallbacks(), &Recorder::onAcquire);
  listen(TextureTable::releasingCallbacks(), &Recorder::onRelease);
  listen(SettingsReader::settingCallbacks(), &Recorder::onSetting);
  for (const CUpti_CallbackId Id : EarlyFlush::waitingCallbacks())
    contained([&] { listen({{Id}}, &Recorder::onWait); });
}

void Recorder::start() {
  requireFittingDriver();
  subscribe();

  if (Asked.GpuLock) {
    SharedCard.emplace(*Asked.GpuLock);
    for (const CUpti_CallbackId Id : CardTurn::callbacks())
      contained([&] { listen({{Id}}, nullptr); });
  }
  listen(launchCallbacks(), &Recorder::onLaunch);
  listen({{ID(cuGraphLaunch), ID(cuGraphLaunch_ptsz)}}, &Recorder::onGraphLaunch);
  listen(GraphTable::changingCallbacks(), &Recorder::onGraphChange);
  listen(ModuleTable::loadingCallbacks(), &Recorder::onModuleLoad);
  if (!Asked.onlyTimes())
    listenForCapture();
  listen({{ID(cuStreamBeginCapture), ID(cuStreamBeginCapture_ptsz), ID(cuStreamBeginCapture_v2),
           ID(cuStreamBeginCapture_v2_ptsz), ID(cuStreamBeginCaptureToGraph),
           ID(cuStreamBeginCaptureToGraph_ptsz)}},
         &Recorder::onBeginCapture);
  listen({{ID(cuStreamEndCapture), ID(cuStreamEndCapture_ptsz)}}, &Recorder::onEndCapture);
  for (const CUpti_CallbackId Id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING})
    GPUOPT_CUPTI(cuptiEnableCallback)(1, Subscriber, CUPTI_CB_DOMAIN_RESOURCE, Id);
  startActivity(
      Asked.TimesSerially,
      [this](std::vector<Activity> &Batch, uint64_t Dropped) {
        if (Listening)
          onActivity(Batch, Dropped);
      },
      [this] {
        if (Output *Made = Out; Made && Listening)
          Made->Power.sample();
      });
  Listening = true;
}

void Recorder::dispatch(void *Self, CUpti_CallbackDomain Domain, CUpti_CallbackId Id,
                        const void *Data) {
  auto &This = *static_cast<Recorder *>(Self);
  if (!This.Listening)
    return;
  // The recorder's own driver calls are not the program's, but a module that they load is.
  thread_local bool Inside = false;
  if (Domain == CUPTI_CB_DOMAIN_RESOURCE) {
    contained([&] { This.onResource(Id, *static_cast<const CUpti_ResourceData *>(Data)); });
  } else if (Domain == CUPTI_CB_DOMAIN_DRIVER_API && !std::exchange(Inside, true)) {
    contained([&] {
      const auto &Site = *static_cast<const CUpti_CallbackData *>(Data);
      This.InPlace.noteCaller(Site.context);
      if (This.SharedCard)
        This.SharedCard->onCall(Id, Site);
      if (const Handler OnCall = This.Handlers.at(Id))
        (This.*OnCall)(Id, Site);
    });
    Inside = false;
  }
}

Recorder::Output &Recorder::output() {
  if (Output *Made = Out)
    return *Made;
  const std::scoped_lock Held(Lock);
  if (!Out && !Failure) {
    try {
      auto *Made = new Output(*this);
      Units.writeTo(Made->Folder);
      Made->Folder.log(EarlyCopies);
      EarlyCopies = {};
      if (EarlyDropped != 0)
        Made->Folder.log(layout::DroppedEntry{EarlyDropped});
      Out = Made;
    } catch (const std::exception &Cause) {
      Failure = folderRemedy(Cause);
      Listening = false;
    }
  }
  if (Failure)
    throw Error(*Failure);
  return *Out;
}

void Recorder::onResource(CUpti_CallbackId Id, const CUpti_ResourceData &Data) {
  UsedGpu = true;
  const auto *Module = static_cast<const CUpti_ModuleResourceData *>(Data.resourceDescriptor);
  if (Id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
    return;
  if (Id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
    return Modules.loaded(Data.context, Module->moduleId, {Module->pCubin, Module->cubinSize});
  if (Id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    Modules.unloading(Data.context, Module->moduleId);
  } else {
    Modules.forget(Data.context);
    Memory.forget(Data.context);
    Textures.forget(Data.context);
  }
  Graphs.clear();
  if (Output *Made = Out)
    Made->Kernels.forgetHandles();
}

void Recorder::onModuleLoad(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (isEntry(Site))
    Modules.beginLoad();
  else if (resultOf(Site) == CUDA_SUCCESS)
    Modules.endLoad(Id, Site.functionParams);
}

void Recorder::onAcquire(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (isEntry(Site) || resultOf(Site) != CUDA_SUCCESS)
    return;
  Memory.acquired(Id, Site);
  Textures.acquired(Id, Site);
}

void Recorder::onRelease(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (!isEntry(Site))
    return;
  const std::scoped_lock Held(Gate.Lock);
  Memory.releasing(Id, Site);
  Textures.releasing(Id, Site);
}

void Recorder::onBeginCapture(CUpti_CallbackId, const CUpti_CallbackData &Site) {
  const std::scoped_lock Held(Gate.Lock);
  if (isEntry(Site))
    ++Gate.StreamCaptures;
  else if (resultOf(Site) != CUDA_SUCCESS)
    --Gate.StreamCaptures;
}

void Recorder::onEndCapture(CUpti_CallbackId, const CUpti_CallbackData &Site) {
  if (isEntry(Site))
    return;
  const CUresult Result = resultOf(Site);
  const bool Ended = Result == CUDA_SUCCESS || Result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                     Result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  const std::scoped_lock Held(Gate.Lock);
  if (Ended && Gate.StreamCaptures > 0)
    --Gate.StreamCaptures;
}

void Recorder::onSetting(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (!isEntry(Site) && resultOf(Site) == CUDA_SUCCESS)
    Configuration.changed(Id, Site);
}

void Recorder::onWait(CUpti_CallbackId, const CUpti_CallbackData &Site) {
  if (Output *To = Out;
      To && !isEntry(Site) && resultOf(Site) == CUDA_SUCCESS && Gate.StreamCaptures == 0)
    Flush.waited(To->Folder);
}

uint32_t Recorder::describeCurrentDevice(CUcontext Context) {
  ProcessFolder &Folder = output().Folder;
  uint32_t Id = 0;
  GPUOPT_CUPTI(cuptiGetDeviceId)(Context, &Id);
  if (const std::scoped_lock Held(Lock); !DescribedDevices.insert(Id).second)
    return Id;
  CUdevice Gpu = 0;
  GPUOPT_CU(cuCtxGetDevice)(&Gpu);
  const Device Card = describeDevice(Gpu);
  Folder.log(layout::DeviceEntry{Id, Card});
  output().Power.watch(Card.Uuid);
  if (deviceAttribute(Gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != CU_COMPUTEMODE_DEFAULT)
    GpuIsExclusive = true;
  if (deviceAttribute(Gpu, CU_DEVICE_ATTRIBUTE_MPS_ENABLED) == 1)
    Folder.log(layout::NoteEntry{
        .Says = {"mps",
                 "the GPU is shared through MPS, so other clients may have slowed these kernels, "
                 "and hardware counters may be refused. For exact figures, run without MPS"}});
  return Id;
}

void Recorder::onGraphChange(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (!isEntry(Site) && resultOf(Site) == CUDA_SUCCESS && Site.context)
    Graphs.changed(Id, Site, [&](CUfunction Handle) { return resolve(Handle, Site); });
}

void Recorder::onGraphLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (!Site.context)
    return;
  const auto &Given = *static_cast<const cuGraphLaunch_params *>(Site.functionParams);
  Flush.launched();
  InPlace.noteLaunch(Given.hStream, nullptr);
  if (isEntry(Site))
    describeCurrentDevice(Site.context);
  else if (resultOf(Site) == CUDA_SUCCESS)
    afterGraph(Given.hGraph, Id == ID(cuGraphLaunch) ? Given.hStream : perThread(Given.hStream),
               Site);
}

/// A graph cannot be stopped between its nodes. When it has ended, each kernel's input is what the
/// nodes before it made, unless later ones have changed it. Before it starts, there may be none.
void Recorder::afterGraph(CUgraphExec Graph, CUstream Stream, const CUpti_CallbackData &Site) {
  if (Gate.StreamCaptures > 0)
    return;
  std::optional<GraphPlan> Plan = Graphs.take(Graph);
  if (!Plan)
    return;
  KernelTable &Kernels = output().Kernels;
  Occasion When{.Site = Site, .Stream = Stream, .Freed = Plan->Freed};
  for (const KernelNode &Node : Plan->Kernels) {
    ++When.Node;
    const Turn Counted =
        Kernels.countNode(*Node.Launched.Entry, Node.Call.Launch, Site.correlationId);
    if (Counted.Capture)
      capture([&] { return Node.Call; }, Node.Launched, Counted, When);
  }
  if (Kernels.mayChooseLater())
    Graphs.put(Graph, std::move(*Plan));
}

Target Recorder::resolve(CUfunction Handle, const CUpti_CallbackData &Site) {
  KernelTable &Kernels = output().Kernels;
  if (const std::optional<Target> Known = Kernels.find(Site.context, Handle))
    return *Known;
  const RelaxedCaptureMode Relaxed;
  Target Found{.Handle = Handle};
  Modules.beginLoad();
  std::tie(Found.Function, Found.Module) = resolveFunction(Handle);
  Modules.endLoad(Found.Module);
  const char *Symbol = nullptr;
  GPUOPT_CU(cuFuncGetName)(&Symbol, Found.Function);
  layout::KernelEntry Facts{.Symbol = Symbol,
                            .DeviceId = describeCurrentDevice(Site.context),
                            .Uses = resourcesOf(Found.Function)};
  Found.Code = Modules.find(Site.context, Found.Module, Symbol);
  std::optional<std::vector<ParameterPlace>> Parameters;
  if (!Asked.onlyTimes())
    contained([&] { Parameters = parametersOf(Found.Function); });
  return Kernels.declare(Site.context, Found, std::move(Facts), std::move(Parameters));
}

void Recorder::beforeLaunch(const Launch &Call, const CUpti_CallbackData &Site) {
  if (!Call.Handle || !Site.context)
    return;
  const Target Launched = resolve(Call.Handle, Site);
  if (Gate.StreamCaptures > 0 && isBeingCaptured(Call.Stream))
    return; // This only adds a node to a graph.
  Output &To = output();
  Kernel &Entry = *Launched.Entry;
  const Turn Counted = To.Kernels.count(Entry, Call, Site.correlationId);
  Flush.launched();
  *Site.correlationData = reinterpret_cast<uint64_t>(&Entry);
  if (Counted.Capture) {
    const Captured Result =
        capture([&] { return capsuleOf(Call, Launched.Function, Entry.Symbol); }, Launched, Counted,
                {Site, Call.Stream});
    if (Result != Captured::No && Counted.Capture == Purpose::First)
      InPlace.measure(Call, Launched, Result == Captured::Yes, Site.context, To.Folder);
  }
  InPlace.noteLaunch(Call.Stream, Launched.Code);
}

std::vector<Note> Recorder::store(const Capsule &Contents, const Target &Launched,
                                  const Turn &Counted, const Occasion &When) {
  Output &To = output();
  for (;;) {
    try {
      return To.Capsules.capture(Contents, Launched, Counted, When);
    } catch (const NoRoom &Why) {
      if (Counted.Capture > Purpose::Larger)
        throw;
      flushActivity(); // For the times of the launches that the capture has waited for.
      const std::vector<uint32_t> Displaced =
          To.Capsules.makeRoom(Why.LackingBytes, To.Kernels.colderThan(*Launched.Entry));
      if (Displaced.empty())
        throw;
      for (const uint32_t Id : Displaced)
        To.Kernels.displaced(Id, *Launched.Entry);
    }
  }
}

Recorder::Captured Recorder::capture(const std::function<Capsule()> &Describe,
                                     const Target &Launched, const Turn &Counted,
                                     const Occasion &When) {
  Output &To = output();
  Kernel &Entry = *Launched.Entry;
  const uint32_t Correlation = When.Site.correlationId;
  try {
    To.Capsules.refuseIfUnfit(Launched);
    Capsule Contents = Describe();
    {
      const RelaxedCaptureMode Relaxed;
      Configuration.complete(Contents.Settings, When.Stream, Launched.Handle, Launched.Function);
    }
    for (const Note &Caveat : store(Contents, Launched, Counted, When))
      To.Kernels.note(Entry, Caveat);
    if (When.Node != 0)
      To.Kernels.note(Entry, {"graph-input", "its input was captured when its graph had ended, so "
                                             "it holds whatever later nodes changed"});
    return Captured::Yes;
  } catch (const Skipped &Why) {
    To.Kernels.skipped(Entry, Correlation, {Why.Code, Why.what()});
    if (dynamic_cast<const NoRoom *>(&Why) || std::string_view(Why.Code) == TooManyBuffersCode)
      return Captured::TooLarge;
  } catch (const std::exception &Cause) {
    To.Kernels.skipped(Entry, Correlation,
                       {"capture-failed", fmt::format("it was not captured: {}", Cause.what())});
  }
  return Captured::No;
}

void Recorder::onLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (isEntry(Site)) {
    *Site.correlationData = 0;
    beforeLaunch(decodeLaunch(Id, Site.functionParams), Site);
  } else if (Output *To = Out; To && resultOf(Site) != CUDA_SUCCESS && *Site.correlationData) {
    if (To->Kernels.retract(*reinterpret_cast<Kernel *>(*Site.correlationData), Site.correlationId))
      To->Capsules.discard(Site.correlationId);
  }
}

void Recorder::onActivity(std::vector<Activity> &Batch, uint64_t Dropped) {
  std::vector<layout::Event> Events;
  for (Activity &Work : Batch) {
    if (Work.Record.isKernel())
      output().Kernels.attribute(Work.Symbol, Work.Record);
    else if (Output *To = Out; To && To->Capsules.ownsStream(Work.ContextId, Work.Record.Stream))
      continue;
    Events.push_back(Work.Record);
  }
  if (const std::scoped_lock Held(Lock); !Out) {
    const size_t Kept = std::min(Events.size(), MostEarlyCopies - EarlyCopies.size());
    EarlyCopies.insert(EarlyCopies.end(), Events.begin(), Events.begin() + Kept);
    EarlyDropped += Dropped + Events.size() - Kept;
    return;
  }
  output().Folder.log(Events);
  if (Dropped != 0)
    output().Folder.log(layout::DroppedEntry{Dropped});
}

Outcome Recorder::finish() {
  finishActivity();
  if (Output *Made = Out)
    Made->Power.finish();
  Listening = false;
  if (SharedCard)
    SharedCard->end();
  const std::scoped_lock Held(Lock);
  Outcome Result{.Failure = Failure, .UsedGpu = UsedGpu, .GpuIsExclusive = GpuIsExclusive};
  if (Output *Made = Out) {
    try {
      Made->Folder.finish();
      Result.Session = Made->Folder.session();
    } catch (const Error &Cause) {
      Result.Failure = folderRemedy(Cause);
    }
  }
  return Result;
}

} // namespace gpuopt::record
