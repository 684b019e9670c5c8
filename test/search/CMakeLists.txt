gpuopt_unit_test(search ApplyingTest.cpp LineDiffTest.cpp RelaunchTest.cpp SearchTest.cpp
  SimulatedEvaluatorTest.cpp USES gpuopt_engine)
