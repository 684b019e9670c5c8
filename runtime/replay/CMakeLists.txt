# gpuopt_device_code(SOURCE ARCH OUTPUT [FLAGS...]) compiles kernels that need no CUDA header to
# PTX 8.0, which any driver for CUDA 12 can compile for the GPU at hand.
function(gpuopt_device_code source arch output)
  cmake_path(ABSOLUTE_PATH source)
  set(headers ${PROJECT_SOURCE_DIR}/runtime/replay/kernels)
  add_custom_command(OUTPUT ${output}
    COMMAND ${GPUOPT_CLANG} -x cuda -std=c++20 -O2 -Wall -Wextra -S --cuda-device-only
            --cuda-gpu-arch=${arch} --cuda-feature=+ptx80 --cuda-path=${GPUOPT_CUDA_ROOT}
            -nocudainc -nocudalib -Wno-unknown-cuda-version -I${PROJECT_SOURCE_DIR} ${ARGN}
            ${source} -o ${output}
    DEPENDS ${source} ${headers}/Builtins.h ${headers}/Elements.h ${headers}/Layout.h VERBATIM)
endfunction()

# The decisions, which need no GPU.
gpuopt_library(replay_plan CapsulePlan.cpp CounterAccess.cpp Diagnosis.cpp TimingPlan.cpp
  Verdict.cpp USES gpuopt_model)

add_executable(gpuopt-replay Settings.cpp
  AddressSpace.cpp Ceilings.cpp Counters.cpp Gpu.cpp Handles.cpp Main.cpp Profiler.cpp Program.cpp
  Replay.cpp Sampler.cpp Snapshot.cpp Stalls.cpp Stopwatch.cpp Textures.cpp Tools.cpp Watchdog.cpp
  Examiner.cpp Fence.cpp Guards.cpp Traffic.cpp Worker.cpp Workspace.cpp)
target_link_libraries(gpuopt-replay PRIVATE gpuopt_replay_plan gpuopt_cuda)
gpuopt_ship(gpuopt-replay ${GPUOPT_PRIVATE_DIR})
gpuopt_self_contained(gpuopt-replay)

set(names Tools Peaks Tensor Tensor Tensor)
set(capabilities 75 75 75 80 90a)
foreach(name capability IN ZIP_LISTS names capabilities)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}Sm${capability}.ptx)
  gpuopt_device_code(kernels/${name}.cu sm_${capability} ${ptx})
  gpuopt_embed(gpuopt-replay ${name}Sm${capability} ${ptx})
endforeach()
