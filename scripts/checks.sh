# shellcheck shell=bash
# What the scripts named check-* share. Sourcing it makes a directory, $scratch, which goes
# when the script ends, as do the processes that `start` began.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
shopt -s inherit_errexit

# The caller's own settings would send `taut` to other servers.
unset "${!TAUT_@}"
scratch=$(mktemp -d)
declare -A started=()

# start NAME COMMAND... runs it in the background, with its output in $scratch/NAME.log.
start() {
  local name=$1
  shift
  : >"$scratch/$name.log"
  "$@" >>"$scratch/$name.log" 2>&1 </dev/null &
  started[$name]=$!
}

# stop NAME [SIGNAL] gives the process's exit status.
stop() {
  local pid=${started[$1]}
  unset "started[$1]"
  kill "-${2:-TERM}" "$pid" 2>/dev/null || true
  kill -CONT "$pid" 2>/dev/null || true
  wait "$pid" 2>/dev/null
}

clean_up() {
  local status=$? name
  ((status == 0)) || find "$scratch" -maxdepth 1 -name '*.log' -exec tail -v -n 12 {} + >&2
  for name in "${!started[@]}"; do kill "${started[$name]}" 2>/dev/null || true; done
  for name in "${!started[@]}"; do stop "$name" || true; done
  rm -rf "$scratch"
}
trap clean_up EXIT
set -o errtrace
trap '((BASH_SUBSHELL > 0)) || echo "$0: line $LINENO failed: $BASH_COMMAND" >&2' ERR

step() { echo "- $*"; }

# Runs a command until it succeeds, for up to two minutes, while all that was started still runs.
eventually() {
  local name deadline=$((SECONDS + 120))
  until "$@" >"$scratch/eventually.log" 2>&1; do
    ((SECONDS < deadline)) || fail "this never succeeded: $*"
    for name in "${!started[@]}"; do
      kill -0 "${started[$name]}" 2>/dev/null || fail "$name ended before this succeeded: $*"
    done
    sleep 0.3
  done
}

# refuses PATTERN COMMAND... checks that the command fails, and says why.
refuses() {
  local pattern=$1 output
  shift
  ! output=$("$@" 2>&1) || fail "this should have failed: $*"
  [[ $output =~ $pattern ]] || fail "this should have said '$pattern': $*: $output"
}

same() { [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', not '$2'"; }

hash_in() { grep -oE '\b[0-9a-f]{16}\b' | tail -n 1; }

# Prints a port that nothing uses, below those that the kernel hands out.
free_port() {
  local port
  while port=$((20000 + RANDOM % 12000)) &&
    grep -qsi ":$(printf %04x "$port") " /proc/net/tcp /proc/net/tcp6 "$scratch/ports"; do :; done
  printf ':%04x \n' "$port" >>"$scratch/ports"
  echo "$port"
}

# Writes what the chart's two secrets hold, in $scratch/tls and $scratch/tokens. The certificate is
# for the name $1 and 127.0.0.1, as a server or a client.
make_secrets() {
  local tls=$scratch/tls tokens=$scratch/tokens
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1)
  install_packages openssl
  mkdir "$tls" "$tokens"
  "${new[@]}" -subj /CN=authority -keyout "$scratch/ca.key" -out "$tls/ca.crt" 2>/dev/null
  "${new[@]}" -subj "/CN=$1" -keyout "$tls/tls.key" -out "$tls/tls.crt" \
    -CA "$tls/ca.crt" -CAkey "$scratch/ca.key" -addext basicConstraints=CA:FALSE \
    -addext "subjectAltName=DNS:$1,IP:127.0.0.1" 2>/dev/null
  openssl rand -hex 16 >"$tokens/admin-token"
  echo "admin $(<"$tokens/admin-token") admin:*" >"$tokens/tokens"
}

# For the programs that Debian lacks: install_from_conda PROGRAM:PACKAGE...
install_from_conda() {
  local pair packages=() prefix=$PWD/build/kubernetes action=create
  PATH=$prefix/bin:$PATH
  for pair in "$@"; do command -v "${pair%:*}" >/dev/null || packages+=("${pair#*:}"); done
  ((${#packages[@]} > 0)) || return 0
  command -v micromamba >/dev/null || fail "install ${packages[*]}, or micromamba to get them"
  [[ ! -d $prefix ]] || action=install
  micromamba "$action" --quiet -y -p "$prefix" -c conda-forge "${packages[@]}"
}
