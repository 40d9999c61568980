def passes():
    raise AssertionError("a module of another package was selected")
