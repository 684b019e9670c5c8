# The same tests run on a stand-in for the driver, and on a GPU where there is one.
add_library(standin-host-gpu SHARED standin/Driver.cpp)
target_include_directories(standin-host-gpu PRIVATE standin ${PROJECT_SOURCE_DIR})
target_link_libraries(standin-host-gpu PRIVATE gpuopt_cuda_headers)
target_compile_options(standin-host-gpu PRIVATE -O1 -fno-strict-aliasing -fno-math-errno)
set_target_properties(standin-host-gpu PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY standin)

gpuopt_unit_test(checks ChecksTest.cpp PlansTest.cpp USES gpuopt_engine)
gpuopt_self_contained(checks-test)
set(ptx ${CMAKE_CURRENT_BINARY_DIR}/Edits.ptx)
gpuopt_device_code(Edits.cu sm_75 ${ptx})
gpuopt_embed(checks-test Edits ${ptx})
add_dependencies(checks-test gpuopt-replay standin-host-gpu)
# The engine finds the worker beside the program that it is linked into.
set_target_properties(checks-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})
