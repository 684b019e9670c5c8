add_executable(try-fixes TryFixes.cpp)
target_compile_options(try-fixes PRIVATE -O0)
target_link_libraries(try-fixes PRIVATE gpuopt_commands)
add_executable(try-rule TryRule.cpp)
target_compile_options(try-rule PRIVATE -O0)
target_link_libraries(try-rule PRIVATE gpuopt_estimate)
# Beside gpuopt-compile, which they find as the command does.
set_target_properties(try-fixes try-rule PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})

add_test(NAME lit COMMAND ${GPUOPT_LIT} -v ${CMAKE_CURRENT_SOURCE_DIR}
  -Dbuild=${PROJECT_BINARY_DIR} -Dclang=${GPUOPT_CLANG} -Dcuda=${GPUOPT_CUDA_ROOT}
  -Dtools=${GPUOPT_LLVM_TOOLS}:${LLVM_TOOLS_BINARY_DIR})
