"""Stops a RunPod pod once it has been idle. It needs only the standard library: `python3 pod/watchdog.py --help`."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

BUSY_PERCENT = 5


def say(text: str) -> None:
    print(time.strftime("%F %T"), text, file=sys.stderr, flush=True)


def ran(*command: str) -> tuple[bool, str]:
    """Whether a command succeeded, and what it printed."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, (done.stdout + done.stderr).strip()


def changed_since(files: list[Path], moment: float) -> bool:
    for file in files:
        try:
            if file.stat().st_mtime >= moment:
                return True
        except OSError:
            continue
    return False


def reason_to_stay(hold: Path, since: float) -> str | None:
    """Why the pod does not count as idle, if it does not. A GPU that cannot be read is never taken for an idle one."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    heartbeat = Path(os.environ.get("RESONANCE_CACHE") or caches / "emotional_resonance") / "heartbeat"
    downloads = list(Path(os.environ.get("HF_HOME") or caches / "huggingface").glob("hub/**/blobs/*"))
    if hold.exists():
        return f"{hold} exists"
    if changed_since([heartbeat], since):
        return "a run is making progress"
    if changed_since(downloads, since):
        return "a model is downloading"
    worked, text = ran("nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits")
    if not worked or not text or not all(word.isdigit() for word in text.split()):
        return f"the GPU cannot be read, so THE POD WILL NOT BE STOPPED ({text[:200]})"
    return "the GPU is busy" if max(map(int, text.split())) >= BUSY_PERCENT else None


def stop(pod: str, alarm: Path) -> bool:
    """Newer versions of runpodctl put the noun first, and some report an error with a status of zero."""
    said = []
    for words in (("stop", "pod"), ("pod", "stop")):
        worked, text = ran("runpodctl", *words, pod)
        if worked and "error" not in text.lower():
            alarm.unlink(missing_ok=True)
            return True
        said.append(text)
    warning = f"STOPPING POD {pod} FAILED. IT IS STILL BEING BILLED. Stop it in the RunPod console. {' | '.join(said)}"
    say(warning)
    ran("wall", warning)
    try:
        alarm.write_text(warning + "\n")
    except OSError as error:
        say(f"{alarm} cannot be written: {error}")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--idle-minutes", type=float, default=20, help="stop after this long with nothing to do")
    parser.add_argument("--grace-minutes", type=float, default=15, help="start counting only after this long")
    parser.add_argument("--hold", type=Path, default=Path("/workspace/HOLD"), help="never stop while this file exists")
    parser.add_argument("--poll-seconds", type=float, default=15, help="how often to look")
    options = parser.parse_args()
    if not (options.idle_minutes > 0 and options.poll_seconds > 0 and options.grace_minutes >= 0):
        parser.error("the times must be above zero")
    if not (pod := os.environ.get("RUNPOD_POD_ID")):
        parser.error("RUNPOD_POD_ID is not set, so there is no pod to stop. Run this on the pod.")

    say(f"Watching pod {pod}. To keep it running: touch {options.hold}")
    idle_from, looked, last = time.monotonic() + 60 * options.grace_minutes, time.time(), None
    while True:
        time.sleep(options.poll_seconds)
        since, looked = looked, time.time()
        if reason := reason_to_stay(options.hold, since - 2):  # some file systems keep coarse times
            idle_from = max(idle_from, time.monotonic())
        if reason != last:
            say(f"Staying: {reason}." if reason else "Idle.")
        last = reason
        if not reason and time.monotonic() - idle_from >= 60 * options.idle_minutes:
            say(f"Idle for {options.idle_minutes:g} minutes. Stopping.")
            if stop(pod, options.hold.with_name("POD_NOT_STOPPED.txt")):
                return 0


if __name__ == "__main__":
    sys.exit(main())
