"""The global, local and fusion networks for surface normals of Wang, Fouhey and Gupta (2015)."""
