"""Started as root. Becomes a user at one end of a shared pool's socket, and says what it hears."""

import json
import os
import socket
import struct
import sys
from contextlib import suppress

role, path, user = sys.argv[1:]
line = socket.socket(socket.AF_UNIX)
if role == "serve":
    line.bind(path)
# Through a descriptor, as the user may not enter the directory.
os.chmod(path, 0o777)
door = os.open(path, os.O_PATH)
os.seteuid(int(user))

heard = b""
if role == "serve":
    line.listen()
    print("listening", flush=True)
    heard = line.accept()[0].recv(4)
else:
    line.connect(f"/proc/self/fd/{door}")
    with suppress(ConnectionError):
        line.send(b"pool" + struct.pack("I", 99))
        heard = line.recv(4)
print(json.dumps(heard.decode()))
