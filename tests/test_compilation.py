from pathlib import Path

SCRIPT = """
import jax.numpy as jnp, numpy as np
from roomnet_jax import compilation

compilation.cache_on_disk()

@compilation.jit()
def solve(matrix, times):
    print("traced")
    return times * jnp.linalg.solve(matrix, jnp.ones(2))

print(solve(4 * np.eye(2), times=2), solve(4 * np.eye(2), times=3))
"""


def test_a_function_that_imports_flax_is_traced_once(python):
    script = SCRIPT.replace("compilation.cache_on_disk()", "").replace(
        'print("traced")', 'import flax; print("traced")'
    )
    assert python("-c", script.replace("times=3", "times=2")).stdout.count("traced") == 1


def test_a_second_run_traces_nothing_and_a_damaged_cache_heals(python, tmp_path):
    def run():
        done = python("-c", SCRIPT, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path), JAX_COMPILATION_CACHE_DIR="")
        assert done.stdout.endswith("[0.5 0.5] [0.75 0.75]\n") and not done.stderr
        return done.stdout.count("traced")

    assert (run(), run()) == (2, 0)
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        path.write_bytes(path.read_bytes()[:50])
    assert run() > 0
    run()
    assert run() == 0
