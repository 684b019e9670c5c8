gpuopt_unit_test(python EmbeddingTest.cpp LeanSourceTest.cpp USES gpuopt_engine gpuopt_report)
