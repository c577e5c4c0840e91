"""SigLIP 2, frozen: a picture becomes 50 regions, and a label a vector in the same space."""
