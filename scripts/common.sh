# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Programs from conda-forge go here.
tools=$PWD/build/tools
PATH=$PATH:$tools/bin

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
