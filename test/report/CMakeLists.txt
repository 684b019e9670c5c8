add_library(report-samples OBJECT Samples.cpp)
target_compile_options(report-samples PRIVATE -O0)
target_link_libraries(report-samples PUBLIC gpuopt_model)

gpuopt_unit_test(report DetailsTest.cpp FormattingTest.cpp HtmlViewTest.cpp RankingTest.cpp
  RooflineTest.cpp TextViewTest.cpp TraceTest.cpp USES gpuopt_commands report-samples)
# Where it finds the PDF library, as the command does.
set_target_properties(report-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUOPT_PRIVATE_DIR})

add_executable(write-samples WriteSamples.cpp)
target_compile_options(write-samples PRIVATE -O0)
target_link_libraries(write-samples PRIVATE report-samples)

find_program(GPUOPT_PYTHON python3 REQUIRED)
foreach(suite formats page recorded)
  add_test(NAME report-${suite}
           COMMAND ${GPUOPT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py -v)
  set_tests_properties(report-${suite} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT GPUOPT_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
