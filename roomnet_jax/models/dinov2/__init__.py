"""DINOv2 (Oquab et al. 2023): its layers and its published weights."""
