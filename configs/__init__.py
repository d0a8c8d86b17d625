"""Experiments for `python -m roomnet_jax.main`, installed as `roomnet_jax.configs`."""
