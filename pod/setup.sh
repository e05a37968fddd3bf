#!/bin/sh
# Sets up a RunPod pod, starts the idle watchdog and runs the preflight: sh pod/setup.sh MODEL [preflight flags]
set -eu
model="${1:?Name the model, such as Qwen/Qwen2-Audio-7B-Instruct}"
shift
cd "$(dirname "$0")/.."

# A command that is given straight to ssh skips ~/.bashrc, which is what reads the pod's variables.
pod_variables="${POD_VARIABLES:-/etc/rp_environment}"
if [ -z "${RUNPOD_POD_ID:-}" ] && [ -r "$pod_variables" ]; then
  set +eu
  . "$pod_variables"
  set -eu
fi

# Stopping a pod wipes everything but its volume, so the weights and the readings go there.
volume="${VOLUME:-/workspace}"
case "$(pwd -P)/" in
  "$(cd "$volume" && pwd -P)"/*) ;;
  *) echo "Clone the project under $volume. Anywhere else, stopping the pod deletes your runs." >&2; exit 2 ;;
esac
export HF_HOME="$volume/huggingface" RESONANCE_CACHE="$volume/resonance-cache" TMPDIR="$volume/tmp"
mkdir -p "$TMPDIR"
printf 'export HF_HOME="%s" RESONANCE_CACHE="%s" TMPDIR="%s"\n. "%s/.venv/bin/activate"\n' \
  "$HF_HOME" "$RESONANCE_CACHE" "$TMPDIR" "$PWD" >"$volume/resonance.env"

# The watchdog comes first, so that a failed set-up is not billed all night. The lock allows only one.
: "${RUNPOD_POD_ID:?This does not look like a RunPod pod}"
lock="$HOME/.resonance-watchdog.lock"
watching() { ! flock --nonblock "$lock" true; }
require_watchdog() {
  watching && return
  echo "THE WATCHDOG IS NOT RUNNING, so nothing will stop this pod. $volume/watchdog.log ends:" >&2
  tail -n 1 "$volume/watchdog.log" >&2
  exit 2
}
if watching; then
  echo "A watchdog is running already, and keeps its times. To change them: pkill -f pod/watchdog.py, then run this again."
else
  nohup flock --nonblock "$lock" python3 pod/watchdog.py --hold "$volume/HOLD" \
    --idle-minutes "${IDLE_MINUTES:-20}" --grace-minutes "${GRACE_MINUTES:-15}" >>"$volume/watchdog.log" 2>&1 &
  sleep 3
  require_watchdog
fi
if ! runpodctl get pod "$RUNPOD_POD_ID" >/dev/null 2>&1 && ! runpodctl pod get "$RUNPOD_POD_ID" >/dev/null 2>&1; then
  echo "WARNING: runpodctl cannot see this pod, so THE WATCHDOG MAY NOT BE ABLE TO STOP IT. Give it an API key." >&2
fi

# The watchdog cannot see apt or pip at work, so we beat for them. One that hangs is not kept alive for ever.
mkdir -p "$RESONANCE_CACHE"
beats=$((${INSTALL_MINUTES:-120} * 12))
while [ "$beats" -gt 0 ] && kill -0 $$; do
  echo >"$RESONANCE_CACHE/heartbeat"
  beats=$((beats - 1))
  sleep 5
done >/dev/null 2>&1 &
beating=$!
make .venv/.core fluidsynth
kill "$beating" 2>/dev/null || true

.venv/bin/resonance preflight --model "$model" "$@"
require_watchdog
echo "Ready. In each new shell, run: . $volume/resonance.env"
