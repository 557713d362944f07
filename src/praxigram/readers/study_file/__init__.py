"""`study.toml`, in which users say what their files mean, and the presets in the same language."""
