"""From a reconstruction's proportions to metres, each with its range."""
