import os
import signal

LEDGER = os.open(os.environ["STRESS_LEDGER"], os.O_WRONLY | os.O_APPEND)


def main(arg):
    number, hangs, text = arg
    os.write(LEDGER, b"%d\n" % number)
    while hangs:
        signal.pause()
    return [2 * number, text]
