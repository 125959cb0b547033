import ctypes
import threading


def größe():
    return ctypes.string_at(8)  # python


def work():
    for _ in range(3):
        größe()  # work


thread = threading.Thread(target=work)
thread.start()
thread.join()
