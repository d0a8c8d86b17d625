"""From a model's evidence to a camera and a room. `room.fit_room` calls all the rest."""
