gpuopt_unit_test(link HeadStartTest.cpp LinkTest.cpp LoneKernelTest.cpp StackingTest.cpp USES gpuopt_repair)
add_dependencies(link-test gpuopt-compile)
# Beside gpuopt-compile, which it finds as the command does.
set_target_properties(link-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})
