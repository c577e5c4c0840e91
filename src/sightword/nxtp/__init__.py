"""NXTP, "Object Recognition as Next Token Prediction" (Yue and others, 2024)."""
