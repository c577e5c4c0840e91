"""VIVO, "Visual Vocabulary Pre-Training for Novel Object Captioning" (Hu and others, 2021)."""
