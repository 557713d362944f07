"""A headless multi-UAV mission simulator, and scripted operators to fly it."""
