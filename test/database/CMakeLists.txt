gpuopt_unit_test(database CompileCommandsTest.cpp RecordTest.cpp TranslateTest.cpp
  USES gpuopt_toolchain)
