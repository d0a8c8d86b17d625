"""A photo's `Result`: building it, saving it, and loading it back."""
