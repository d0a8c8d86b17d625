import sys

from roomnet_jax.cli import main

sys.exit(main())
