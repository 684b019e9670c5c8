gpuopt_unit_test(core AnalyzersTest.cpp ModelTest.cpp RecordedEvidenceTest.cpp
  USES gpuopt_commands gpuopt_cuda_headers)
