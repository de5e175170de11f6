from naraview.compiling import cached_jit


def test_code_is_compiled_though_no_folder_can_keep_it():
    names = {}
    exec(compile("def twice(x): return 2 * x", "/no/such/file.py", "exec"), names)
    twice = cached_jit()(names["twice"])
    assert (twice(21), twice.stats.cache_path) == (42, None)
