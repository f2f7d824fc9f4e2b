from chosen import Executor


def items():
    yield 1
    raise KeyError("input")


with Executor(2) as pool:
    print(list(pool.map(pow, [2, 3, 4], [2, 2])), list(pool.map(abs, [])), list(pool.map(abs)))
    try:
        pool.map(abs, items())
    except KeyError as error:
        print(repr(error))
    late = pool.map(bytes, [1 << 20] * 40)
print(sum(map(len, late)))
for call in (lambda: pool.submit(abs, 1), lambda: pool.map(abs, [1])):
    try:
        call()
    except RuntimeError:
        print("closed")
