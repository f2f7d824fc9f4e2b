import polypool


def main(n):
    return polypool.current_task() and n * 2


def libraries(_):
    with open("/proc/self/maps") as maps:
        paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
    return sorted(path for path in paths if "/libpolypool" in path or "/libuv" in path)
