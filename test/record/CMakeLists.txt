set(here ${CMAKE_CURRENT_SOURCE_DIR})

# One library is both libcuda and libcupti, in a folder that passes for a toolkit.
add_library(standin-driver SHARED standin/Driver.cpp)
target_link_libraries(standin-driver PRIVATE gpuopt_record)
target_link_options(standin-driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(standin-driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY standin/lib)
add_custom_command(TARGET standin-driver POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 standin/lib/libcupti.so.13 VERBATIM)

foreach(module first second)
  add_custom_command(OUTPUT ${module}.cubin
    COMMAND ${GPUOPT_CUDA_ROOT}/bin/ptxas -arch=sm_90 ${here}/standin/${module}.ptx
            -o ${module}.cubin
    DEPENDS standin/${module}.ptx VERBATIM)
endforeach()

add_executable(standin-program standin/Program.cpp first.cubin second.cubin)
target_link_libraries(standin-program PRIVATE gpuopt_cuda)
target_compile_definitions(standin-program PRIVATE STANDIN_DIR="${CMAKE_CURRENT_BINARY_DIR}")

gpuopt_unit_test(record CardTurnTest.cpp
  FidelityTest.cpp Harness.cpp PartsTest.cpp ReaderTest.cpp RecorderTest.cpp
  WholeProgramTest.cpp USES gpuopt_commands gpuopt_record gpuopt_replay_plan)
add_dependencies(record-test gpuopt-record standin-driver standin-program)

gpuopt_unit_test(record-gpu GpuTest.cpp Harness.cpp USES gpuopt_cuda)
gpuopt_self_contained(record-gpu-test)
add_dependencies(record-gpu-test gpuopt-record)
install(TARGETS record-gpu-test DESTINATION test COMPONENT gpu-tests EXCLUDE_FROM_ALL)

find_program(GPUOPT_NVCC nvcc PATHS ${GPUOPT_CUDA_ROOT}/bin NO_DEFAULT_PATH)
if(GPUOPT_NVCC)
  # PTX for the oldest architecture runs on every card.
  set(nvcc ${GPUOPT_NVCC} -std=c++20 -arch=compute_75)
  add_custom_command(OUTPUT gpu-workload
    COMMAND ${nvcc} -c ${here}/gpu/namesake.cu -DFILL=1 -DLAUNCHER=launchFirstNamesake -o first.o
    COMMAND ${nvcc} -c ${here}/gpu/namesake.cu -DFILL=2 -DLAUNCHER=launchSecondNamesake -o second.o
            --default-stream=per-thread
    COMMAND ${nvcc} ${here}/gpu/workload.cu first.o second.o -L${GPUOPT_CUDA_ROOT}/lib64
            -o gpu-workload
    DEPENDS gpu/namesake.cu gpu/workload.cu VERBATIM)
  add_custom_target(record-workload DEPENDS gpu-workload)
  add_dependencies(record-gpu-test record-workload)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/gpu-workload DESTINATION test/record
          COMPONENT gpu-tests EXCLUDE_FROM_ALL)
endif()
