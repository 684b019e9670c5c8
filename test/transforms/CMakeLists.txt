add_executable(try-transform Attempts.cpp Comparison.cpp Execution.cpp Options.cpp SimulatedBuild.cpp
                             TryTransform.cpp)
gpuopt_reuse_headers(try-transform gpuopt_test_headers)
gpuopt_link_clang(try-transform)
target_link_libraries(try-transform PRIVATE gpuopt_simulator ${CMAKE_DL_LIBS})
# A test's host code is loaded into the program, and calls the runtime that Execution.cpp defines.
target_link_options(try-transform PRIVATE LINKER:--export-dynamic-symbol=cuda*
  LINKER:--export-dynamic-symbol=__cuda* LINKER:--export-dynamic-symbol=simulatedBuffer)
# Beside gpuopt-compile, whose copy of Clang's headers it uses.
set_target_properties(try-transform PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})
configure_file(include/simulated_cuda.h ${PROJECT_BINARY_DIR}/test/transforms/simulated_cuda.h COPYONLY)
file(CREATE_LINK ${GPUOPT_CLANG} ${CMAKE_CURRENT_BINARY_DIR}/clang SYMBOLIC)
