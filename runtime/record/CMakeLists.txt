gpuopt_library(record
  Activity.cpp ArgumentWatch.cpp CapsuleStore.cpp CaptureSchedule.cpp Capturer.cpp DeviceReader.cpp
  CardTurn.cpp EarlyFlush.cpp Checkpoint.cpp KokkosLabels.cpp InPlaceMeter.cpp SettingsReader.cpp
  GraphTable.cpp Guest.cpp Handover.cpp Injection.cpp KernelTable.cpp Launch.cpp LaunchFilter.cpp
  MemoryTable.cpp ModuleTable.cpp OutputFile.cpp ProcessFolder.cpp Ranges.cpp Reach.cpp Recorder.cpp
  Settings.cpp Snapshot.cpp TextureSnapshot.cpp TextureTable.cpp
  USES gpuopt_cuda)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(gpuopt-record MODULE Entry.cpp)
target_link_libraries(gpuopt-record PRIVATE gpuopt_record)
# CUPTI and the exit handlers call into it until the process ends, so dlclose must not unload it.
target_link_options(gpuopt-record PRIVATE
  LINKER:-z,nodelete LINKER:-z,defs LINKER:--version-script=${exports})
set_property(TARGET gpuopt-record PROPERTY LINK_DEPENDS ${exports})
gpuopt_self_contained(gpuopt-record)
gpuopt_ship(gpuopt-record ${GPUOPT_PRIVATE_DIR})
