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

# Builds the Python client into a wheel in directory $1, from a copy, since pip writes beside it.
build_wheel() {
  install_packages protobuf-compiler python3-pip python3-setuptools python3-wheel
  local copy=build/python/source
  rm -rf "$copy"
  mkdir -p "$copy"
  cp -r --parents CMakeLists.txt client/python proto "$copy"
  /usr/bin/python3 -m pip wheel --quiet --no-index --no-deps --no-build-isolation \
    --wheel-dir "$1" "$copy/client/python"
}

# Makes a Python environment at $1 that sees Debian's gRPC and pytest.
make_python_environment() {
  install_packages python3-grpcio python3-numpy python3-pip python3-protobuf python3-pytest \
    python3-venv
  /usr/bin/python3 -m venv --clear --system-site-packages --without-pip "$1"
}

# Debian's Go libraries are not modules.
run_go() { GO111MODULE=off CGO_ENABLED=0 GOPATH=$PWD/build/go:/usr/share/gocode go "$@"; }

# Prints this machine's sources of Debian's own packages, as lines of type $1: deb or deb-src.
debian_sources() {
  apt-get indextargets --format "$1 \$(REPO_URI) \$(RELEASE) main" 'Origin: Debian' \
    'Created-By: Packages' | sort -u | grep . || fail "apt knows no Debian archive; run apt-get update"
}

# fetch_source PACKAGE DIRECTORY [RELEASE] unpacks a Debian source package, without changing apt's
# own lists. The release is this machine's unless one is named, such as trixie.
fetch_source() {
  local out=$2 release=${3:-bookworm}
  install_packages dpkg-dev
  mkdir -p "$out/lists/partial"
  debian_sources 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' |
    sed "s/ bookworm/ $release/" >"$out/sources.list"
  local options=(-qq -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$out/lists"
    -o "Dir::Cache=$out" -o "Dir::Etc::SourceList=$out/sources.list" -o Dir::Etc::SourceParts=-)
  apt-get "${options[@]}" update
  (cd "$out" && apt-get "${options[@]}" source "$1" >/dev/null)
}

list_sources() { find client server solver tests -name '*.cc' -o -name '*.[ch]' | sort; }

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
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DTAUT_UNITY=ON -DTAUT_BUILD_VIEWER=OFF -DTAUT_SANITIZE="$1" "${@:2}"
}
