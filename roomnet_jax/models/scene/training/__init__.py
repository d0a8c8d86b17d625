"""How the scene network learns: from views of labelled rooms, and from photos that a larger network has labelled."""
