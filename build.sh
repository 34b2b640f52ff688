#!/usr/bin/env bash
# Builds bip, after installing the Debian packages that are missing.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"

usage="usage: ./build.sh [demo | test | lint | sanitize | package]
  (nothing)  build build/bip, build/bip-mpi and the library
  demo       also check and sample models/deblur.bip
  test       build everything and run the tests
  lint       run clang-format, clang-tidy, ruff and mypy
  sanitize   run the quick tests under the address and undefined-behaviour sanitizers
  package    make a .deb and a tarball for any x86-64 machine, in build/package"

packages=(ninja-build ccache pkg-config tao-pegtl-dev libeigen3-dev libboost-dev libboost-math-dev libpcg-cpp-dev
    libfmt-dev libcli11-dev nlohmann-json3-dev libfftw3-dev libxxhash-dev libnetcdf-dev libhdf5-dev libedit-dev
    libmatio-dev libpng-dev libtiff-dev libzip-dev zlib1g-dev
    libcurl4-openssl-dev libopenmpi-dev openmpi-bin)
test_packages=(catch2 librapidcheck-dev)
lint_packages=(clang-22 clang-format-22 clang-tidy-22)
folder=build
type=Release
portable=OFF

fail() {
    printf 'build.sh: %s\n' "$*" >&2
    exit 1
}

# at_least WANTED FOUND
at_least() {
    [[ -n $2 ]] && printf '%s\n' "$1" "$2" | sort --version-sort --check=quiet
}

# Sets `compiler`.
find_tools() {
    local version
    version=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p') || true
    at_least 4.4 "$version" || fail "bip needs CMake 4.4 or later on the PATH; found ${version:-none}."
    for compiler in ${CXX:-g++ g++-16}; do
        version=$("$compiler" -v 2>&1 | sed -n 's/^gcc version \([0-9.]*\).*/\1/p') || true
        if at_least 16 "$version"; then return; fi
    done
    fail "bip needs GCC 16 or later; tried ${CXX:-g++ and g++-16}. Install it, or name it with CXX=/path/to/g++."
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "build.sh: this is not Debian, so install your system's equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local advice="install these packages as root, then run this again: apt-get install ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "$advice"
        as_root=(sudo)
        [[ -t 0 ]] || as_root+=(--non-interactive)
    fi
    echo "Installing ${missing[*]}"
    # One unreachable source fails the update, but need not stop the install.
    "${as_root[@]}" apt-get update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}" ||
        fail "$advice"
}

# prepare TESTS [PACKAGE...]
prepare() {
    find_tools
    install_missing "${packages[@]}" "${@:2}"
    CXX=$compiler cmake -S . -B "$folder" -G Ninja -D CMAKE_BUILD_TYPE="$type" -D BIP_PORTABLE="$portable" \
        -D BIP_TESTS="$1" --log-level=WARNING
}

# One job a core, and no more than one for each 2 GB of free memory.
build() {
    local jobs room
    jobs=$(nproc)
    room=$(awk '/^MemAvailable/ { print int($2 / 2^21) }' /proc/meminfo)
    ((jobs <= room)) || jobs=$((room > 0 ? room : 1))
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" "$@"
}

# Debian has no ruff, so both tools come from conda-forge.
lint_python() {
    local tools=$PWD/build/python-lint
    if [[ ! -x $tools/bin/ruff ]]; then
        command -v micromamba >/dev/null || fail "linting the Python needs micromamba on the PATH"
        micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge ruff mypy
    fi
    local sources=(models/external/*.py tests/bench/wide tests/bench/wide_bench)
    "$tools/bin/ruff" check --no-cache --line-length 110 "${sources[@]}"
    "$tools/bin/ruff" format --check --no-cache --line-length 110 "${sources[@]}"
    # NumPyro and the packages under it are not installed.
    "$tools/bin/mypy" --strict --ignore-missing-imports --cache-dir build/mypy "${sources[@]}"
}

case "$*" in
"" | demo)
    prepare OFF
    build
    echo "Built $PWD/build/bip"
    if [[ $* == demo ]]; then
        build/bip check models/deblur.bip
        build/bip run models/deblur.bip -o build/demo.out
        echo "The results are in $PWD/build/demo.out"
    fi
    ;;
test)
    prepare ON "${test_packages[@]}"
    build
    ctest --test-dir build --output-on-failure --parallel "$(nproc)"
    ;;
lint)
    prepare ON "${test_packages[@]}" "${lint_packages[@]}"
    CXX=$compiler bash .ci/lint
    lint_python
    ;;
sanitize)
    folder=build/sanitize type=Sanitize
    quick=(grammar compiler runtime/data runtime/operators runtime/program runtime/run fuzz)
    prepare ON "${test_packages[@]}"
    targets=("${quick[@]/%/_tests}")
    build --target "${targets[@]//\//_}"
    ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)" -R "^($(IFS='|' && echo "${quick[*]}"))/"
    ;;
package)
    folder=build/package portable=ON
    prepare OFF dpkg-dev file
    build
    (cd "$folder" && cpack)
    ;;
-h | --help)
    echo "$usage"
    ;;
*)
    echo "$usage" >&2
    exit 2
    ;;
esac
