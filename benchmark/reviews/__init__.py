"""FlashGAN's user-product graphs, built from raw reviews."""
