# shellcheck shell=bash
# What the scripts that build the C API for each platform share.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

dotnet_root=$PWD/build/dotnet/lib/dotnet

# install_tool NAME PACKAGE puts one of conda-forge's packages in build/NAME.
install_tool() {
  [[ ! -f build/$1/.installed ]] || return 0
  command -v micromamba >/dev/null || fail "install micromamba, which gets $2 from conda-forge"
  micromamba create --quiet -y -p "$PWD/build/$1" -c conda-forge "$2" >/dev/null
  touch "build/$1/.installed"
}

release() { grep -oP '^project\(taut VERSION \K[0-9.]+' CMakeLists.txt; }

# Unpacks Debian's source packages into build/sources.
fetch_sources() {
  local package
  for package in "$@"; do
    [[ ! -f build/sources/$package/.fetched ]] || continue
    rm -rf "build/sources/$package"
    fetch_source "$package" "$PWD/build/sources/$package"
    touch "build/sources/$package/.fetched"
  done
}

# The last SDK that can build for .NET Standard 2.1 offline.
install_dotnet() { install_tool dotnet dotnet-sdk=8; }

# Offline, and with no server left behind. Its packages are kept in $NUGET_PACKAGES.
run_dotnet() {
  DOTNET_ROOT=$dotnet_root DOTNET_CLI_HOME=$dotnet_root/home DOTNET_CLI_TELEMETRY_OPTOUT=1 \
    DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=0 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
    DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
    MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false "$dotnet_root/dotnet" "$@"
}

# configure_port DIRECTORY [CMAKE_OPTION]...
configure_port() {
  local directory=$1
  shift
  install_packages ccache cmake libeigen3-dev libxxhash-dev ninja-build nlohmann-json3-dev \
    protobuf-compiler
  fetch_sources abseil highway onetbb protobuf
  [[ -f $directory/build.ninja ]] ||
    cmake -S client/c -B "$directory" -G Ninja --log-level=WARNING \
      "-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_SLOPPINESS=pch_defines,time_macros;CCACHE_DEPEND=1;ccache" "$@"
}
