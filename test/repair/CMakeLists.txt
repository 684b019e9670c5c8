gpuopt_unit_test(repair ChoiceTest.cpp ComparisonTest.cpp PatchTest.cpp USES gpuopt_repair)

add_executable(made-up-run MadeUpRun.cpp)
target_compile_options(made-up-run PRIVATE -O0)
target_link_libraries(made-up-run PRIVATE gpuopt_commands)
# Beside gpuopt-compile, which it finds as the command does.
set_target_properties(made-up-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})
