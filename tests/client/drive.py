#!/usr/bin/env python3
"""Run the real Claude Code client against a scripted model, with no network, and report as JSON.

Scenarios:
  plain         no worktree; the model runs --bash where the client starts
  print         `claude -p --worktree NAME`; the model runs --bash there
  enter-keep    EnterWorktree, --bash, then ExitWorktree, keeping the worktree
  enter-remove  the same, but removing it and discarding its changes
  subagent(s)   one (four) parallel Agent calls with worktree isolation; each runs --bash
  interactive   `claude` on a terminal, where a person does each --do in turn:
                  ask:AGENT   enters a prompt, at which the model runs --bash as AGENT
                  enter:LINE  types a line, such as /clear
                  press:KEY   presses `enter` or `down`
                  see:TEXT    waits for the text to be drawn

Needs Linux, `unshare` and Python 3.11. Exits 0 whatever the client's status, or 124 on timeout.
"""

import argparse
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

sys.dont_write_bytecode = True
from mock_api import Call, Json, MockApi, Script, last_words, prompt_for  # noqa: E402
from terminal import Terminal  # noqa: E402

SCENARIOS = ("plain", "print", "enter-keep", "enter-remove", "subagent", "subagents",
             "interactive")
INSIDE = "DRIVE_SCRATCH"  # names the scratch folder to the copy that runs in the namespace
GRACE = 5  # seconds between SIGTERM and SIGKILL
Address = str | tuple[str, int]


def variable(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"not KEY=VALUE: {text}")
    return key, value


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("scenario", choices=SCENARIOS)
    add("--claude", required=True, metavar="PATH", help="the client's executable")
    add("--repo", required=True, type=Path, metavar="DIR", help="where the client starts")
    add("--name", default="demo", help="the worktree's name (subagents get theirs from the client)")
    add("--bash", action="append", metavar="CMD",
        help="Bash tool call in each worktree (repeatable; default: pwd)")
    add("--do", action="append", default=[], metavar="VERB:TEXT", help="see `interactive`")
    add("--arg", action="append", default=[], help="an argument for the client (repeatable)")
    add("--before", metavar="CMD", help="the main agent's first tool call, through Bash")
    add("--after", metavar="CMD", help="the main agent's last tool call, through Bash")
    add("--home", type=Path, metavar="DIR", help="a HOME to keep between runs (default: a new one)")
    add("--forward", type=int, action="append", default=[], metavar="PORT",
        help="let 127.0.0.1:PORT reach the caller's 127.0.0.1:PORT (repeatable)")
    add("--env", type=variable, action="append", default=[], metavar="KEY=VALUE",
        help="a variable for the client, which inherits only PATH (repeatable)")
    add("--plugin-dir", type=Path, metavar="DIR", help="a plugin for the client to load")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="default: 120")
    add("--out", type=Path, metavar="FILE", help="write the report here instead of to stdout")
    args = parser.parse_args()
    if not (claude := shutil.which(args.claude)):
        parser.error(f"not an executable: {args.claude}")
    for folder in (args.repo, args.plugin_dir):
        if folder and not folder.is_dir():
            parser.error(f"not a folder: {folder}")
    args.claude = os.path.abspath(claude)
    return args


def scripts_for(args: argparse.Namespace) -> dict[str, Script]:
    def bash(command: str | None) -> Script:
        return [[Call("Bash", {"command": command})]] if command else []

    scripts: dict[str, Script] = {}
    steps = [turn for command in args.bash or ["pwd"] for turn in bash(command)]
    if args.scenario == "interactive":
        return {step.removeprefix("ask:"): steps for step in args.do if step.startswith("ask:")}
    if args.scenario.startswith("enter"):
        leave: Json = {"action": "keep"}
        if args.scenario == "enter-remove":
            leave = {"action": "remove", "discard_changes": True}
        enter = Call("EnterWorktree", {"name": args.name})
        steps = [[enter], *steps, [Call("ExitWorktree", leave)]]
    elif args.scenario.startswith("subagent"):
        count = 4 if args.scenario == "subagents" else 1
        scripts = {f"sub{n + 1}": steps for n in range(count)}
        options = {"subagent_type": "general-purpose", "isolation": "worktree",
                   "run_in_background": False}
        steps = [[Call("Agent", {"description": agent, "prompt": prompt_for(agent), **options})
                  for agent in scripts]]
    return scripts | {"main": bash(args.before) + steps + bash(args.after)}


def relay(source: Address, target: Address) -> None:
    """In the background, join every connection made to `source` to a new one to `target`."""

    def socket_for(address: Address) -> socket.socket:
        return socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)

    def copy(reader: socket.socket, writer: socket.socket) -> None:
        with suppress(OSError):
            while data := reader.recv(65536):
                writer.sendall(data)
        with suppress(OSError):
            writer.shutdown(socket.SHUT_WR)

    def join(near: socket.socket) -> None:
        with near, socket_for(target) as far, suppress(OSError):
            far.connect(target)
            back = background(lambda: copy(far, near))
            copy(near, far)
            back.join()

    def serve() -> None:
        while True:
            background(partial(join, listener.accept()[0]))

    listener = socket_for(source)
    listener.bind(source)
    listener.listen()
    background(serve)


def background(work: Callable[[], object]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread


def stop(process: subprocess.Popen[bytes], grace: float) -> None:
    """End a process that leads its own group, and whatever is left in that group."""
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def outside(args: argparse.Namespace) -> int:
    """Run this program again in a new network namespace."""
    # Always directly under /tmp: socket paths must be short, and the client falls back to
    # /tmp/cc-socks-$UID when a folder above its socket belongs to another user.
    with tempfile.TemporaryDirectory("", "drive-", "/tmp", ignore_cleanup_errors=True) as scratch:
        for port in set(args.forward):
            relay(f"{scratch}/{port}.sock", ("127.0.0.1", port))
        flags = "-n" if os.geteuid() == 0 else "-rn"
        command = ["unshare", flags, sys.executable, __file__, *sys.argv[1:]]
        inner = subprocess.Popen(command, env=os.environ | {INSIDE: scratch}, process_group=0)
        try:
            return inner.wait(args.timeout + 6 * GRACE)
        finally:
            if inner.poll() is None:
                stop(inner, 2 * GRACE)


def raise_loopback() -> None:
    """Bring `lo` up. It is down in a new namespace, so finding it up means there is none."""
    get_flags, set_flags, up, ifreq = 0x8913, 0x8914, 1, struct.Struct("16sH22x")
    with socket.socket() as handle:
        _, flags = ifreq.unpack(fcntl.ioctl(handle, get_flags, ifreq.pack(b"lo", 0)))
        if flags & up:
            sys.exit("drive.py: not in a new network namespace; refusing to start the client")
        fcntl.ioctl(handle, set_flags, ifreq.pack(b"lo", flags | up))


def client_env(home: Path, tmp: Path, port: int) -> dict[str, str]:
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "SHELL": shutil.which("bash") or "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        # These three keep the client out of /tmp/claude-$UID and /tmp/cc-socks.
        "TMPDIR": str(tmp),
        "CLAUDE_CODE_TMPDIR": str(tmp),
        "XDG_RUNTIME_DIR": str(tmp),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def skip_onboarding(home: Path) -> None:
    """Answer what a first start asks about the theme and the dummy key. Trust is left to --do."""
    state = home / ".claude/.claude.json"
    known = json.loads(state.read_text()) if state.exists() else {}
    answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    state.write_text(json.dumps(known | answers))


def act(terminal: Terminal, steps: list[str]) -> None:
    def ask(agent: str) -> None:
        terminal.enter(prompt_for(agent))
        terminal.see(last_words(agent))

    verbs: dict[str, Callable[[str], None]] = {
        "ask": ask, "enter": terminal.enter, "press": terminal.press, "see": terminal.see,
    }
    for step in steps:
        verb, _, text = step.partition(":")
        verbs[verb](text)


def inside(args: argparse.Namespace, scratch: Path) -> int:
    """Serve the scripted model, run the client and write the report."""
    raise_loopback()
    for port in set(args.forward):
        relay(("127.0.0.1", port), f"{scratch}/{port}.sock")
    api = MockApi(scripts_for(args))
    background(api.serve_forever)

    home, tmp = (args.home or scratch / "home").resolve(), scratch / "tmp"
    (home / ".claude").mkdir(parents=True, exist_ok=True)
    tmp.mkdir(mode=0o700)
    deadline = time.monotonic() + args.timeout
    terminal = Terminal(deadline) if args.scenario == "interactive" else None
    # On a terminal the default mode has a model judge each call, which a script cannot do.
    mode = ["--permission-mode", "default"] if terminal else ["-p", prompt_for("main")]
    command = [args.claude, *mode, *args.arg]
    if args.scenario == "print":
        command += ["--worktree", args.name]
    if args.plugin_dir:
        command += ["--plugin-dir", str(args.plugin_dir.resolve())]
    command += ["--allowedTools", "Bash,Agent,EnterWorktree,ExitWorktree"]
    env = client_env(home, tmp, api.server_port) | dict(args.env)
    # Files, not pipes: a process that a hook leaves running must not hold the report up.
    with (scratch / "stdout").open("wb") as stdout, (scratch / "stderr").open("wb") as stderr:
        if terminal:
            skip_onboarding(home)
            background(terminal.record)
        client = subprocess.Popen(
            command, cwd=args.repo, env=env, start_new_session=True, stderr=stderr,
            stdin=terminal.device if terminal else subprocess.DEVNULL,
            stdout=terminal.device if terminal else stdout,
        )
    try:
        with suppress(subprocess.TimeoutExpired, TimeoutError):
            if terminal:
                act(terminal, args.do)
            client.wait(deadline - time.monotonic())
    finally:
        if timed_out := client.poll() is None:
            stop(client, GRACE)

    def results(*tools: str) -> list[Json]:
        return [call for call in api.calls.values() if call["tool"] in tools]

    with api.lock:
        report = {
            "exit_status": client.returncode,
            "timed_out": timed_out,
            "pid": client.pid,
            "stdout": (scratch / "stdout").read_text(errors="replace"),
            "stderr": (scratch / "stderr").read_text(errors="replace"),
            "screen": terminal.text() if terminal else None,
            "bash": results("Bash"),
            "worktree": results("EnterWorktree", "ExitWorktree"),
            "agents": results("Agent"),
            "sent": {agent: "\n".join(texts) for agent, texts in api.sent.items()},
            "last": api.last,
        }
        text = json.dumps(report, indent=2) + "\n"
    (args.out.write_text if args.out else sys.stdout.write)(text)
    return 124 if timed_out else 0


def main() -> int:
    args = parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    scratch = os.environ.get(INSIDE)
    return inside(args, Path(scratch)) if scratch else outside(args)


if __name__ == "__main__":
    sys.exit(main())
