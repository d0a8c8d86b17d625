"""Reading and writing photos, models and buckets. Nothing here knows what a room is."""
