#!/bin/sh
# Compiles FOLDER/source.cu, with the -D options in FOLDER/options, into FOLDER/code for the emulated driver.
# If EMULATOR_KEEPS names a folder, each request is kept there.
set -eu
here=$(dirname "$0")
cd "$1"
exec 2>log
if grep -qv -e '^-D' -e '^--gpu-architecture=' options; then echo "unknown option" >&2; exit 1; fi
defines=$(grep '^-D' options || true)
# shellcheck disable=SC2086
g++ -x c++ -E -P $defines source.cu >expanded
barriers=$(grep -q __syncthreads expanded && echo true || echo false)
{
    cat source.cu
    tr '\n' ' ' <expanded | grep -oE '__global__ +void +(__launch_bounds__\([^)]*\) *)?\w+' | sed -E 's/.*[ )]//' |
        sed "s/.*/extern \"C\" const emulated_kernel emulated_& = describe<&, $barriers>(&);/"
} >whole.cpp
# shellcheck disable=SC2086
g++ -std=c++17 -O1 -w -shared -fPIC -D__global__= -include "$here/cuda_on_host.hpp" $defines whole.cpp -o code
if [ -n "${EMULATOR_KEEPS:-}" ]; then
    name=$EMULATOR_KEEPS/$(cat source.cu options | cksum | cut -d' ' -f1)
    cp source.cu "$name.cu"
    echo "$defines" >"$name.options"
fi
