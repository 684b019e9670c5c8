file(GLOB rule_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(rules ${rule_sources} USES gpuopt_analyzers)
