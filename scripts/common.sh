# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Programs from conda-forge go here.
tools=$PWD/build/tools
PATH=$PATH:$tools/bin
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

fail() {
  echo "$0: $*" >&2
  exit 1
}

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the like of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Debian has neither buf nor grpcurl. Fails if one is missing and micromamba cannot get it.
install_api_tools() {
  command -v buf >/dev/null && command -v grpcurl >/dev/null && return
  command -v micromamba >/dev/null &&
    micromamba create --quiet -y -p "$tools" -c conda-forge buf grpcurl
}

# Prints this machine's sources of Debian's own packages, as lines of type $1: deb or deb-src.
debian_sources() {
  apt-get indextargets --format "$1 \$(REPO_URI) \$(RELEASE) main" 'Origin: Debian' \
    'Created-By: Packages' | sort -u | grep . || fail "apt knows no Debian archive; run apt-get update"
}

# build_in DIRECTORY [TARGET]...
build_in() {
  local directory=$1
  shift
  cmake --build "$directory" --parallel "$jobs" --target "${@:-all}"
}

# configure_sanitized address|thread [CMAKE_OPTION]... prepares build/address or build/thread.
configure_sanitized() {
  scripts/build --install-only
  install_packages clang libclang-rt-dev lld llvm
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DTAUT_UNITY=ON -DTAUT_SANITIZE="$1" "${@:2}"
}
