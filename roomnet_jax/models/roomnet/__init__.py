"""RoomNet (Lee et al. 2017): a room's layout as ordered keypoints."""
