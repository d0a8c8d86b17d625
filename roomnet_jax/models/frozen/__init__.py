"""RoomNet on a frozen encoder's features: a variant that trains without an accelerator."""
