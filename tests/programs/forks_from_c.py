"""Forks as a server written in C may, without telling the interpreter, and while another thread waits."""

import ctypes
import os
import threading
import time


def child() -> None:
    end = time.thread_time() + 0.8
    while time.thread_time() < end:
        sum(range(300))


threading.Thread(target=threading.Event().wait, daemon=True).start()
time.sleep(0.3)
if not ctypes.PyDLL(None).fork():
    child()
    os._exit(0)
os.wait()
