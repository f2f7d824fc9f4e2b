def main(n):
    return n * n
