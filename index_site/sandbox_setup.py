"""The last step of `make setup`: get bubblewrap where we may, and otherwise say how. It never fails."""

import os
import shutil
import subprocess

from scanner.sandbox import sandbox_status


def set_up_sandbox() -> None:
    status = sandbox_status()
    if status.fix_command.startswith("apt-get install") and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"Installing bubblewrap, the sandbox for package captures: {status.fix_command}", flush=True)
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for command in ("apt-get update", status.fix_command):
            subprocess.run([*command.split(), "-qq"], env=environment, stdout=subprocess.DEVNULL, check=False)
        status = sandbox_status()
        if status.available:
            print("Installed bubblewrap.")
    if not status.available:
        print(f"{status.explanation} The index will run without capturing packages' tools.")
        if status.fix_command:
            print(f"To capture them, run: {status.fix_command}")


if __name__ == "__main__":
    set_up_sandbox()
