# shellcheck shell=bash
# What the scripts share. Source it, then call set_up and build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
deps=$root/.deps
build_dir=$(realpath -m "${GPUOPT_BUILD_DIR:-$root/build}")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# The runtime must compile against these headers too: the oldest supported, and the newest.
# shellcheck disable=SC2034
cuda_header_releases=(12.6 13.2)

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

fail() {
    say "$@"
    exit 2
}

have() {
    command -v "$1" >/dev/null
}

# Puts what scripts/setup installed without root ahead of the system's programs.
use_local_tools() {
    if [[ -d $deps/tools/bin ]]; then
        export PATH=$deps/tools/bin:$PATH
    fi
}

# Prints the CUDA toolkit that a new build would use.
find_toolkit() {
    cmake -P "$root/cmake/CudaToolkit.cmake"
}

# Installs what is missing. Afterwards clang++-22 is on PATH, and CUDA_HOME is the toolkit.
set_up() {
    "$root/scripts/setup"
    use_local_tools
    CUDA_HOME=$(find_toolkit)
    export CUDA_HOME
}

# configure [CMAKE_OPTION...]: a folder that is already configured keeps its other settings.
configure() {
    local first_time=()
    if [[ ! -e $build_dir/CMakeCache.txt ]]; then
        first_time=(-G Ninja)
        if have ccache; then
            first_time+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
        fi
    fi
    cmake -S "$root" -B "$build_dir" --log-level=WARNING "${first_time[@]}" "$@" >&2
}

# build [CMAKE_OPTION...]: configures, then builds everything into $build_dir.
# shellcheck disable=SC2120
build() {
    configure "$@"
    cmake --build "$build_dir" --parallel "$jobs" >&2
}
