gpuopt_unit_test(core AnalyzersTest.cpp LayersTest.cpp ModelTest.cpp RecordedEvidenceTest.cpp
  USES gpuopt_commands gpuopt_cuda_headers)
