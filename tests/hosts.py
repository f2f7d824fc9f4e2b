"""A small program for each host, driven through its stdin."""

import json
import sys

import pytest

from support import ROOT

FOLDER = ROOT / "tests" / "system" / "hosts"
BUILT = ROOT / "build" / "release" / "tests"
COMMANDS = {
    "c": [BUILT / "c_host"],
    "node": ["node", FOLDER / "host.js"],
    "python": [sys.executable, FOLDER / "host.py"],
    "lua": ["lua5.4", FOLDER / "host.lua"],
    "cli": ["bash", FOLDER / "host.sh"],
}
LIBRARY_HOSTS = ["c", "node", "python", "lua"]

each_host = pytest.mark.parametrize("host", COMMANDS)


class Host:
    def __init__(self, spawn, name, **options):
        self.process = spawn(*COMMANDS[name], **options)

    def send(self, script, name, arg=None):
        print(script, name, json.dumps(arg), sep="\t", file=self.process.stdin, flush=True)
        return self

    def outcome(self):
        code, _, rest = self.process.stdout.readline().partition(" ")
        assert code, self.process.stderr.read()
        return code, json.loads(rest) if code == "TP_OK" else rest.strip()

    def value(self):
        code, value = self.outcome()
        assert code == "TP_OK", value
        return value

    def run(self, script, name, arg=None):
        return self.send(script, name, arg).value()
