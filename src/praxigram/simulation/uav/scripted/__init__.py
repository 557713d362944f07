"""Scripted operators. They use the engine as a person would: by its view and its inputs."""
