"""Plain float64 versions of the published methods, and the tests that hold the package to them.

The plain versions are short and slow, and import nothing from the package. `test_against_r.py` holds them to the
authors' programs where those outputs are present. The other tests need no outside data.
"""
