#!/bin/sh
# Runs three nodes on loopback until Ctrl-C.
#
# Usage: start.sh [WEIR [DIR [PORT]]]
# The nodes live in DIR/a, DIR/b and DIR/c. Their APIs are on PORT, PORT+10 and PORT+20,
# and each has its cluster port next to that.
set -eu
weir=$(command -v "${1:-weir}") || { echo "There is no program ${1:-weir}; build it with: task build" >&2; exit 1; }
weir=$(cd "$(dirname "$weir")" && pwd)/$(basename "$weir")
project=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${2:-.cluster}"
dir=$(cd "${2:-.cluster}" && pwd)
port=${3:-7470}

pids=
stop() {
  trap '' INT TERM
  # Ctrl-C has reached them too. A job in the background ignores a second SIGINT, where a
  # SIGTERM would cut its stop short.
  # shellcheck disable=SC2086 # a list
  [ -z "$pids" ] || kill -INT $pids 2>/dev/null || true
  wait
}
trap stop EXIT
trap 'exit 0' INT TERM

# start NAME PORT [FLAG...] leaves the process id in $pid.
start() {
  name=$1 api=$2
  shift 2
  mkdir -p "$dir/$name"
  (cd "$dir/$name" && exec "$weir" server --data-dir data --node "$name" \
    --listen "127.0.0.1:$api" --cluster-listen "127.0.0.1:$((api + 1))" "$@" >log 2>&1) &
  pid=$!
  pids="$pids $pid"
  echo "Node $name is process $pid, with its API on port $api and its log in $dir/$name/log."
}

# ready NAME PID
ready() {
  until grep -q WEIR_ADDR "$dir/$1/log" 2>/dev/null; do
    if ! kill -0 "$2" 2>/dev/null; then
      cat "$dir/$1/log" >&2
      echo "Node $1 did not start. To begin afresh, delete $dir." >&2
      exit 1
    fi
    sleep 0.1
  done
}

rm -f "$dir"/[abc]/log
start a "$port"
ready a "$pid"
WEIR_JOIN_TOKEN=$(cat "$dir/a/data/join.token")
export WEIR_JOIN_TOKEN
start b $((port + 10)) --join "127.0.0.1:$((port + 1))"
b=$pid
start c $((port + 20)) --join "127.0.0.1:$((port + 1))"
ready b "$b"
ready c "$pid"

cat <<TEXT

In another terminal:
  export PATH="$(dirname "$weir"):\$PATH"
  export WEIR_ADDR=http://127.0.0.1:$port
  export WEIR_TOKEN="\$(cat "$dir/a/data/admin.token")"

Then try:
  weir cluster members
  weir apply "$project"
  weir status                     # says where the source runs
  wc -l "$dir"/*/out/orders.txt   # every node gets its share
  weir cluster drain c            # and back with --cancel
  kill -9 $b                      # node b; the others go on
  (cd "$dir/b" && weir server --data-dir data)

Ctrl-C stops the nodes. Their data stays, until you delete $dir.
TEXT
wait
