"""As relay.js."""

import polypool


def echo(value):
    return value


def main(arg):
    pool, script, values = polypool.global_pool().options(name="echo"), arg["script"], arg["values"]
    return [[pool.run(script, value) for value in values], list(pool.map(script, values))]
