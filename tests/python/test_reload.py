"""One version of the code."""

import pytest


@pytest.mark.parametrize("shared", ["", "test"])
def test_callables_follow_importlib_reload(program, runtime_dir, shared):
    output = program(
        """
        import importlib, pathlib, shutil
        sys.dont_write_bytecode = True

        def edit(name, source):
            pathlib.Path(f"{name}.py").write_text(source)
            importlib.invalidate_caches()

        def reload(module):
            shutil.rmtree("__pycache__", ignore_errors=True)
            importlib.reload(module)

        def everywhere(function):
            print(*{pool.run(function, key=key) for key in range(4)})

        edit("helper", "VERSION = 1")
        edit("work", "import helper\\ndef version(): return f'a{helper.VERSION}'")
        import helper, work
        from work import version

        def through_main():
            return version()

        with polypool.Pool(2, shared=sys.argv[1] or None) as pool:
            everywhere(work.version)
            everywhere(through_main)
            pids = sorted(pool.stats()["pids"])
            edit("helper", "VERSION = 2")
            reload(helper)
            everywhere(work.version)
            edit("work", "import helper\\ndef version(): return f'b{helper.VERSION}'")
            reload(work)
            everywhere(work.version)
            from work import version
            everywhere(through_main)
            print(pids == sorted(pool.stats()["pids"]))

            edit("helper", "VERSION = ?")
            try:
                reload(helper)
            except SyntaxError:
                print("cannot reload helper" in str(pool.submit(work.version).exception()))
            edit("helper", "VERSION = 3")
            reload(helper)
            everywhere(work.version)
        """,
        shared,
    )
    assert output == ["a1", "a1", "a2", "b2", "b2", "True", "True", "b3"]
