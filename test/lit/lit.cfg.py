import os

import lit.formats

config = globals()["config"]
given = globals()["lit_config"].params
build, cuda = given["build"], given["cuda"]

config.name = "gpuopt"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = f"{build}/test/lit/output"
config.environment["PATH"] = ":".join(
    [f"{build}/bin", f"{build}/lib/gpuopt", given["tools"], os.environ["PATH"]])
config.environment["CUDA_HOME"] = cuda
# These tests are of a machine without a GPU, also where there is one.
config.environment["CUDA_VISIBLE_DEVICES"] = ""

clang = f"{given['clang']} --cuda-path={cuda} -Wno-unknown-cuda-version"
config.substitutions += [
    ("%warn", "%clang -O3 %plugin --cuda-device-only -S -o /dev/null -fno-caret-diagnostics"),
    ("%clang", f"{clang} --cuda-gpu-arch=sm_90"),
    ("%plugin", f"-fplugin={build}/lib/gpuopt/gpuopt"),
    ("%cudart", f"-L{cuda}/lib64 -L{cuda}/lib -lcudart_static -ldl -lrt"),
    ("%exits", f"{config.test_source_root}/Inputs/exits"),
    ("%root", os.path.dirname(os.path.dirname(config.test_source_root))),
]
