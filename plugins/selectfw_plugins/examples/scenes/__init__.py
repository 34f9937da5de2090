"""Draws laboratory photos of mixed lots, whose true outlines are known."""

from selectfw_plugins.examples.scenes.photo import Photo, draw_photo
from selectfw_plugins.examples.scenes.seeds import Kind
from selectfw_plugins.examples.scenes.setups import Setup, random_pile, random_setup

__all__ = ["Kind", "Photo", "Setup", "draw_photo", "random_pile", "random_setup"]
